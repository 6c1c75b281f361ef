// Element-wise functions of tensors, arrays and numbers. At least one operand of a call must be a
// tensor, and numbers keep their own dtypes.
#pragma once

#include <fibril/elementwise.h>

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "backend/backend.h"
#include "core/tensor.h"

namespace fibril {

Dtype dtype_of_operand(const Operand& argument);
Shape shape_of_operand(const Operand& argument);

/// Casts a number for use with an operand of dtype `other`. As in NumPy, the number takes that
/// dtype unless it is of a higher kind, as a float is beside an integer.
Scalar number_beside(const Scalar& number, Dtype other, Binary function);

/// NumPy's `result_type` of a caller's operands, among which numbers count only by their kind.
Dtype result_dtype(std::span<const Operand> operands);

/// Prepares a caller's operands for `apply_function`. Views of rank 0 become numbers. If no operand
/// is a tensor, the first operand becomes one.
std::vector<Operand> with_a_tensor(std::vector<Operand> operands);

/// A function that receives one array for each argument. An array of one element is broadcast.
using ArrayFunction = std::function<Array(const std::vector<Array>&)>;

struct ApplyOptions {
  /// A tensor or an array of booleans. Only its true cells are computed, and the others are zero.
  const Operand* where = nullptr;
  /// Receives whether some cell that no operand stores becomes NaN, although no operand is NaN
  /// there.
  bool* makes_nan = nullptr;
};

Tensor apply_function(const ArrayFunction& function, std::span<const Operand> arguments,
                      const ApplyOptions& options = {});

Tensor apply_function(Unary function, const Tensor& tensor, const ApplyOptions& options = {});

/// Tensors of one shape are merged and computed in the same pass.
Tensor apply_function(Binary function, const Operand& first, const Operand& second,
                      const ApplyOptions& options = {});

/// `x` where the condition holds, and else `y`, both cast to `dtype`.
Tensor choose(const Operand& condition, const Operand& x, const Operand& y, Dtype dtype);

}  // namespace fibril
