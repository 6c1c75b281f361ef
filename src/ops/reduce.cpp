#include "ops/reduce.h"

#include <fibril/elementwise.h>
#include <fibril/layout.h>

#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/apply.h"
#include "ops/cellwise.h"
#include "ops/selection.h"

namespace fibril {

Tensor run_reduction(Reduction reduction, const Tensor& tensor, const VarianceOptions& options) {
  if (options.where) return reduce_selected(reduction, tensor, options, std::nullopt);
  const Axes reduced = reduced_axes(tensor, options.axes);
  const Axes kept = other_axes(reduced, tensor.ndim());
  const Natural cells = Natural::product(items_at(tensor.shape(), reduced));
  const std::array extremes{Reduction::min, Reduction::max, Reduction::argmin, Reduction::argmax};
  if (cells == Natural(0) && std::ranges::count(extremes, reduction) > 0) {
    throw InvalidArgument("axes ", reduced, " of shape ", tensor.shape(),
                          " have no cells, so there is no extreme");
  }
  // The kept axes are taken in storage order, so that at most the result, which is smaller than the
  // tensor, needs sorting.
  const Axes stored = layout_of(tensor).in_level_order(kept);
  Tensor folded = backend::reduce(
      tensor, stored, {reduction, cells, tensor.fill_value(), options.skip_nan, options.ddof},
      *options.dtype);
  return with_kept_axes(folded, stored, tensor.shape(), options.keepdims);
}

namespace {

/// Reduces in the dtype that was asked for. The tensor is cast to that dtype first, unless the cast
/// would change no value.
Tensor reduce_as(Reduction reduction, const Tensor& tensor, const ReduceOptions& options,
                 Dtype otherwise) {
  const Dtype dtype = options.dtype.value_or(otherwise);
  if (options.skip_nan && is_inexact(tensor.dtype()) && !is_inexact(dtype)) {
    if (reduction == Reduction::min || reduction == Reduction::max ||
        reduction == Reduction::mean) {
      throw InvalidArgument("to skip NaN the dtype must be floating-point, not ", dtype);
    }
    // The cast would destroy NaNs, so each NaN first becomes the identity: 0, or 1 for a product.
    const Scalar neutral = reduction == Reduction::prod;
    return reduce_as(reduction, without_nan(tensor, neutral),
                     {options.axes, options.keepdims, dtype, false, options.where, options.initial},
                     otherwise);
  }
  const bool widens =
      promote(tensor.dtype(), dtype) == dtype && wide_dtype(tensor.dtype()) == wide_dtype(dtype);
  const Tensor source = options.dtype && !widens ? astype(tensor, dtype) : tensor;
  const VarianceOptions all{options.axes, options.keepdims, dtype, options.skip_nan, 0,
                            options.where};
  return options.initial ? reduce_selected(reduction, source, all, options.initial)
                         : run_reduction(reduction, source, all);
}

Tensor variance(Reduction reduction, const Tensor& tensor, VarianceOptions options) {
  options.dtype = options.dtype.value_or(real_dtype(average_dtype(tensor.dtype())));
  if (!is_inexact(*options.dtype)) {
    throw InvalidArgument("the dtype must be floating-point, not ", *options.dtype);
  }
  return run_reduction(reduction, tensor, options);
}

Tensor position(Reduction reduction, const Tensor& tensor, const AxisOptions& options) {
  const Axes axes = options.axis ? Axes{*options.axis} : all_axes(tensor.ndim());
  if (!options.skip_nan || !is_inexact(tensor.dtype())) {
    return run_reduction(reduction, tensor, {axes, options.keepdims, Dtype::int64});
  }
  if (cell_count(tensor.shape()) != 0 && any(all(isnan(tensor), {axes})).item<bool>()) {
    throw InvalidArgument("a slice holds nothing but NaN");
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return position(reduction,
                  without_nan(tensor, reduction == Reduction::argmin ? infinity : -infinity),
                  {options.axis, options.keepdims});
}

}  // namespace

Tensor any(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("any", [&] {
    return sum(tensor, {options.axes, options.keepdims, Dtype::bool_, false, options.where});
  });
}

Tensor all(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("all", [&] {
    return prod(tensor, {options.axes, options.keepdims, Dtype::bool_, false, options.where});
  });
}

Tensor count_nonzero(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("count_nonzero", [&] {
    const Scalar& fill = tensor.fill_value();
    if (!options.where && backend::is_zero(fill) &&
        !backend::holds_fill(tensor.storage().values(), fill)) {
      return run_reduction(Reduction::entries, tensor,
                           {options.axes, options.keepdims, Dtype::int64});
    }
    return sum(astype(tensor, Dtype::bool_),
               {options.axes, options.keepdims, {}, false, options.where});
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

Tensor ptp(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("ptp", [&] {
    const ReduceOptions along{
        .axes = options.axes, .keepdims = options.keepdims, .where = options.where};
    return max(tensor, along) - min(tensor, along);
  });
}

bool array_equal(const Operand& a, const Operand& b, bool equal_nan) {
  return as_operation("array_equal", [&] {
    if (shape_of_operand(a) != shape_of_operand(b)) return false;
    if (!equal_nan) return all(equal(a, b)).item<bool>();
    const auto are_same = [](const std::vector<Array>& pair) {
      const auto is_nan = [](const Array& values) {
        return compute(Binary::not_equal, values, values);
      };
      return compute(Binary::maximum, compute(Binary::equal, pair[0], pair[1]),
                     compute(Binary::minimum, is_nan(pair[0]), is_nan(pair[1])));
    };
    return all(apply_function(are_same, with_a_tensor({a, b}))).item<bool>();
  });
}

bool allclose(const Operand& a, const Operand& b, const Tolerance& tolerance) {
  return as_operation("allclose", [&] { return all(isclose(a, b, tolerance)).item<bool>(); });
}

}  // namespace fibril
