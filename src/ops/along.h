// Helpers for the operations that work along an axis.
#pragma once

#include "core/tensor.h"

namespace fibril {

/// The tensor in a format without blocks, and with `axes` as its last levels. Returns the tensor
/// itself if it is already stored that way.
Tensor with_axes_last(const Tensor& tensor, const Axes& axes);

/// The tensor with axes of extent 1 put in front, if it has fewer than `rank`.
Tensor with_rank(const Tensor& tensor, int rank);

/// `shape` with the extent of `axis` replaced.
Shape with_extent(Shape shape, int axis, std::int64_t extent);

/// The axes that a reduction removes, as non-negative numbers. The default is all axes.
Axes reduced_axes(const Tensor& tensor, const std::optional<Axes>& axes);

/// The tensor with a number in the place of each NaN.
Tensor without_nan(const Tensor& tensor, const Scalar& number);

/// Raises each cell of a float64 tensor to a power.
Tensor raised(const Tensor& base, double power);

bool has_fill(const Tensor& tensor, int value);

/// The fill as a tensor of rank 0. Unlike a number, such a tensor keeps its dtype in an
/// element-wise function.
Tensor fill_of(const Tensor& tensor);

/// NumPy's result dtypes: `total_dtype` for a sum or a product, and `average_dtype` for a mean.
Dtype total_dtype(Dtype dtype);
Dtype average_dtype(Dtype dtype);

/// Puts the axes of a reduction's result in ascending order. `stored` gives the axis of `source`
/// that each axis of `result` came from. With `keepdims`, the reduced axes return with extent 1.
Tensor with_kept_axes(const Tensor& result, const Axes& stored, const Shape& source, bool keepdims);

}  // namespace fibril
