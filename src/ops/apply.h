// Element-wise operations in general: finding the cells to compute, and lining up their values.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/tensor.h"
#include "cpu/functions.h"

namespace fibril {

/// Gets one array for each operand, the sparse ones first. Those of one element stand for all
/// cells.
using ArrayFunction = std::function<Array(const std::vector<Array>&)>;

/// Operands that have no fill, because they store every cell.
struct DenseOperands {
  std::vector<Tensor> tensors;

  /// The result wherever no sparse operand stores anything. Its fill is the result's.
  Tensor background;
};

Tensor apply_function(const ArrayFunction& function, const std::vector<Tensor>& sparse,
                      const std::optional<DenseOperands>& dense = std::nullopt);

/// Operands of one shape are merged and computed in the same pass.
Tensor apply_function(cpu::Binary function, const Tensor& a, const Tensor& b);

/// The entries of both, as lists in the order of the base's. Where both have one, the top's.
Tensor overlay(const Tensor& base, const Tensor& top);

}  // namespace fibril
