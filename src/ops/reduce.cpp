#include <fibril/elementwise.h>
#include <fibril/layout.h>
#include <fibril/reduce.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "ops/along.h"

namespace fibril {
namespace {

Axes reduced_axes(const Tensor& tensor, const std::optional<Axes>& axes) {
  return axes ? normalize_axes(*axes, tensor.ndim()) : all_axes(tensor.ndim());
}

/// The options' dtype must be set.
Tensor run_reduction(Reduction reduction, const Tensor& tensor, const VarianceOptions& options) {
  const Axes reduced = reduced_axes(tensor, options.axes);
  const Axes kept = other_axes(reduced, tensor.ndim());
  const Natural cells = Natural::product(items_at(tensor.shape(), reduced));
  const std::array extremes{Reduction::min, Reduction::max, Reduction::argmin, Reduction::argmax};
  if (cells == Natural(0) && std::ranges::count(extremes, reduction) > 0) {
    throw InvalidArgument("axes ", reduced, " of shape ", tensor.shape(),
                          " have no cells, so there is no extreme");
  }
  // Groups are taken in storage order. That leaves at most the smaller result to sort.
  const Axes stored = layout_of(tensor).in_level_order(kept);
  Tensor folded = backend::reduce(
      tensor, stored, {reduction, cells, tensor.fill_value(), options.skip_nan, options.ddof},
      *options.dtype);
  return with_kept_axes(folded, stored, tensor.shape(), options.keepdims);
}

/// Casts to the dtype that was asked for, unless that changes no value.
Tensor reduce_as(Reduction reduction, const Tensor& tensor, const ReduceOptions& options,
                 Dtype otherwise) {
  const Dtype dtype = options.dtype.value_or(otherwise);
  if (options.skip_nan && is_inexact(tensor.dtype()) && !is_inexact(dtype)) {
    if (reduction == Reduction::min || reduction == Reduction::max ||
        reduction == Reduction::mean) {
      throw InvalidArgument("to skip NaN the dtype must be floating-point, not ", dtype);
    }
    // No NaN survives the cast, so each first becomes the value that changes no total.
    const Scalar neutral = reduction == Reduction::prod;
    return reduce_as(reduction, where(equal(tensor, tensor), tensor, neutral),
                     {options.axes, options.keepdims, dtype}, otherwise);
  }
  const bool widens =
      promote(tensor.dtype(), dtype) == dtype && wide_dtype(tensor.dtype()) == wide_dtype(dtype);
  return run_reduction(reduction, options.dtype && !widens ? astype(tensor, dtype) : tensor,
                       {options.axes, options.keepdims, dtype, options.skip_nan});
}

Tensor variance(Reduction reduction, const Tensor& tensor, VarianceOptions options) {
  options.dtype = options.dtype.value_or(real_dtype(average_dtype(tensor.dtype())));
  if (!is_inexact(*options.dtype)) {
    throw InvalidArgument("the dtype must be floating-point, not ", *options.dtype);
  }
  return run_reduction(reduction, tensor, options);
}

Tensor position(Reduction reduction, const Tensor& tensor, const AxisOptions& options) {
  const auto axes = options.axis ? std::optional(Axes{*options.axis}) : std::nullopt;
  return run_reduction(reduction, tensor, {axes, options.keepdims, Dtype::int64});
}

}  // namespace

Tensor any(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("any",
                      [&] { return sum(tensor, {options.axes, options.keepdims, Dtype::bool_}); });
}

Tensor all(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("all",
                      [&] { return prod(tensor, {options.axes, options.keepdims, Dtype::bool_}); });
}

Tensor count_nonzero(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("count_nonzero", [&] {
    const Scalar& fill = tensor.fill_value();
    if (backend::is_zero(fill) && !backend::holds_fill(tensor.storage().values(), fill)) {
      return run_reduction(Reduction::entries, tensor,
                           {options.axes, options.keepdims, Dtype::int64});
    }
    return sum(astype(tensor, Dtype::bool_), {options.axes, options.keepdims});
  });
}

Tensor norm(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("norm", [&] {
    const Tensor lengths = abs(astype(tensor, promote(tensor.dtype(), Dtype::float64)));
    const Tensor result = sqrt(sum(lengths * lengths, {options.axes, options.keepdims}));
    return prune(astype(result, real_dtype(average_dtype(tensor.dtype()))));
  });
}

Tensor sum(const Tensor& tensor, const ReduceOptions& options) {
  return as_operation("sum", [&] {
    Reduction reduction = tensor.dtype() == Dtype::bool_ ? Reduction::count : Reduction::sum;
    if (options.dtype == Dtype::bool_) reduction = Reduction::any;
    return reduce_as(reduction, tensor, options, total_dtype(tensor.dtype()));
  });
}

Tensor prod(const Tensor& tensor, const ReduceOptions& options) {
  return as_operation("prod", [&] {
    return reduce_as(Reduction::prod, tensor, options, total_dtype(tensor.dtype()));
  });
}

Tensor min(const Tensor& tensor, const ReduceOptions& options) {
  return as_operation("min",
                      [&] { return reduce_as(Reduction::min, tensor, options, tensor.dtype()); });
}

Tensor max(const Tensor& tensor, const ReduceOptions& options) {
  return as_operation("max",
                      [&] { return reduce_as(Reduction::max, tensor, options, tensor.dtype()); });
}

Tensor mean(const Tensor& tensor, const ReduceOptions& options) {
  return as_operation("mean", [&] {
    return reduce_as(Reduction::mean, tensor, options, average_dtype(tensor.dtype()));
  });
}

Tensor var(const Tensor& tensor, const VarianceOptions& options) {
  return as_operation("var", [&] { return variance(Reduction::var, tensor, options); });
}

Tensor stddev(const Tensor& tensor, const VarianceOptions& options) {
  return as_operation("std", [&] { return variance(Reduction::stddev, tensor, options); });
}

Tensor argmin(const Tensor& tensor, const AxisOptions& options) {
  return as_operation("argmin", [&] { return position(Reduction::argmin, tensor, options); });
}

Tensor argmax(const Tensor& tensor, const AxisOptions& options) {
  return as_operation("argmax", [&] { return position(Reduction::argmax, tensor, options); });
}

}  // namespace fibril
