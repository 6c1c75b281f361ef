// Element-wise functions of tensors, arrays and numbers.
#pragma once

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "backend/backend.h"
#include "core/tensor.h"

namespace fibril {

/// A caller's array as a tensor of dense levels. It has no fill, and no say in the result's format.
struct DenseArray {
  Tensor cells;
  /// What the cells are broadcast to, where the caller's array repeats them.
  Shape shape = cells.shape();
};

/// An operand of an element-wise function. At least one of a call's must be a tensor.
using Argument = std::variant<Tensor, DenseArray, Scalar>;

Dtype dtype_of_argument(const Argument& argument);

/// As in NumPy, a plain number takes the other operand's dtype if it is of no higher kind.
Scalar number_beside(const Scalar& number, Dtype other, Binary function);

/// Gets one array for each argument. Those of one element stand for all cells.
using ArrayFunction = std::function<Array(const std::vector<Array>&)>;

struct ApplyOptions {
  /// A tensor or an array of booleans. Only its true cells are computed, and the others are zero.
  const Argument* where = nullptr;
  /// Is set if some cell that no operand stores becomes NaN, although no operand is NaN there.
  bool* makes_nan = nullptr;
};

Tensor apply_function(const ArrayFunction& function, std::span<const Argument> arguments,
                      const ApplyOptions& options = {});

Tensor apply_function(Unary function, const Tensor& tensor);

/// Tensors of one shape are merged and computed in the same pass.
Tensor apply_function(Binary function, const Argument& first, const Argument& second,
                      const ApplyOptions& options = {});

/// `x` where the condition holds, and else `y`, both cast to `dtype`.
Tensor choose(const Argument& condition, const Argument& x, const Argument& y, Dtype dtype);

}  // namespace fibril
