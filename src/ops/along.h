// What the operations along an axis share.
#pragma once

#include "core/tensor.h"

namespace fibril {

/// The same entries without blocks, and with these axes in the last levels. It is the tensor itself
/// wherever that is so already.
Tensor with_axes_last(const Tensor& tensor, const Axes& axes);

/// The tensor with axes of extent 1 put in front, if it has fewer than `rank`.
Tensor with_rank(const Tensor& tensor, int rank);

/// A shape with another extent on one axis.
Shape with_extent(Shape shape, int axis, std::int64_t extent);

/// The axes that a reduction takes away, counted from the front. By default they are all.
Axes reduced_axes(const Tensor& tensor, const std::optional<Axes>& axes);

/// The tensor with a number in the place of each NaN.
Tensor without_nan(const Tensor& tensor, const Scalar& number);

/// Each cell of a float64 tensor to a power.
Tensor raised(const Tensor& base, double power);

bool has_fill(const Tensor& tensor, int value);

/// As a tensor of rank 0, which keeps its dtype in an element-wise function.
Tensor fill_of(const Tensor& tensor);

/// NumPy's dtypes for a sum or a product, and for a mean.
Dtype total_dtype(Dtype dtype);
Dtype average_dtype(Dtype dtype);

/// A result whose axes are the `stored` ones, with the axes that were kept in their own order, and
/// with `keepdims` the others too.
Tensor with_kept_axes(const Tensor& result, const Axes& stored, const Shape& source, bool keepdims);

}  // namespace fibril
