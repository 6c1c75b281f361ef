// The element-wise engine: finding the cells to compute, and lining up their values.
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

Tensor apply_function(const ArrayFunction& function, std::span<const Argument> arguments);

Tensor apply_function(Unary function, const Tensor& tensor);

/// Tensors of one shape are merged and computed in the same pass.
Tensor apply_function(Binary function, const Argument& first, const Argument& second);

/// `x` where the condition holds, and else `y`, both cast to `dtype`.
Tensor choose(const Argument& condition, const Argument& x, const Argument& y, Dtype dtype);

}  // namespace fibril
