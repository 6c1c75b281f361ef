#include <fibril/elementwise.h>
#include <fibril/reduce.h>
#include <fibril/stored.h>

#include <cmath>
#include <limits>

#include "backend/backend.h"
#include "backend/ranking.h"
#include "core/errors.h"
#include "core/mapped.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

Tensor in_format_of(const Tensor& tensor, const Tensor& result) {
  return relayout(result, {tensor.shape(), unpinned_format(tensor)});
}

/// Divides each cell by its fiber's divisor, which must not be zero. If the fill is zero, the
/// result stores the same cells as the tensor.
Tensor divided(const Tensor& tensor, const Tensor& divisors) {
  if (!has_fill(tensor, 0)) return without_idle_fill(tensor / divisors);
  const backend::BinaryKernel divide(Binary::divide, tensor.dtype(), Dtype::float64);
  const Array shares =
      backend::evaluate(divide, tensor.data(), backend::values_at(divisors, tensor));
  return backend::with_entry_values(tensor, shares, zero_of(shares.dtype()));
}

/// Divides each fiber by its norm, in float64 or complex128. A fiber whose powers would overflow or
/// underflow is first divided by its largest magnitude.
Tensor divided_by_norms(Tensor tensor, int axis, double order) {
  const ReduceOptions along{Axes{axis}, true};
  const auto or_one = [](const Tensor& divisors) { return where(equal(divisors, 0), 1, divisors); };
  tensor = astype(tensor, promote(tensor.dtype(), Dtype::float64));
  Tensor sizes = abs(tensor);
  const Tensor largest = or_one(max(sizes, along));
  if (std::isinf(order)) return divided(tensor, largest);
  const Tensor is_finite = less(largest, std::numeric_limits<double>::infinity());
  const Tensor is_risky =
      minimum(greater(abs(log(largest)), 300 / std::max(order, 1.0)), is_finite);
  if (any(is_risky).item<bool>()) {
    tensor = divided(tensor, where(is_risky, largest, 1));
    sizes = abs(tensor);
  }
  return divided(tensor, or_one(raised(sum(raised(sizes, order), along), 1 / order)));
}

}  // namespace

Tensor pattern(const Tensor& tensor) {
  return as_operation("pattern", [&] {
    const Array flags = backend::filled_beside(tensor, true, tensor.nnz());
    return as_view_of(tensor, backend::with_entry_values(tensor, flags, false));
  });
}

Tensor keep_largest(const Tensor& tensor, std::int64_t count, int axis,
                    const KeepLargestOptions& options) {
  return as_operation("keep_largest", [&] {
    if (count < 0) throw InvalidArgument("cannot keep ", count, " entries; give 0 or more");
    if (options.group && *options.group < 1) {
      throw InvalidArgument("a group must have at least 1 cell, not ", *options.group);
    }
    require_fill_for_absence(tensor);
    const Tensor ordered =
        with_axes_last(without_idle_fill(tensor), {normalize_axis(axis, tensor.ndim())});
    return in_format_of(tensor, backend::keep_largest(ordered, count, options));
  });
}

Ranked topk(const Tensor& tensor, std::int64_t count, int axis) {
  return as_operation("topk", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    // A format with padding would store some of the other entries again, as zeros.
    const Tensor lists = with_axes_last(relayout(tensor, layout_of(tensor).as_lists()), {axis});
    const Tensor largest = keep_largest(lists, count, axis);
    std::vector<Array> cells = largest.coords();
    const Array indices = backend::as_dtype(
        std::exchange(cells[axis], backend::ranks_in_fibers(largest)), Dtype::int64);
    const Layout target(with_extent(tensor.shape(), axis, count), Format());
    return Ranked{
        to_dense(backend::from_columns(cells, largest.data(), target, largest.fill_value())),
        to_dense(backend::from_columns(cells, indices, target, std::int64_t{-1}))};
  });
}

Compacted compact(const Tensor& tensor, int axis) {
  return as_operation("compact", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    const Array kept = nonzero(any(pattern(tensor), {other_axes({axis}, tensor.ndim())}))[0];
    return Compacted{take(tensor, kept, axis), kept};
  });
}

Tensor normalize(const Tensor& tensor, int axis, double order) {
  return as_operation("normalize", [&] {
    if (!(order > 0)) throw InvalidArgument("the order must be positive, not ", Scalar(order));
    axis = normalize_axis(axis, tensor.ndim());
    const Dtype dtype = average_dtype(tensor.dtype());
    Tensor source = without_idle_fill(astype(tensor, dtype));
    if (cell_count(source.shape()) == 0) return source;
    if (has_fill(source, 0)) {
      if (const auto values = backend::normalize(source, axis, order)) {
        return backend::with_entry_values(source, *values, source.fill_value());
      }
    }
    return in_format_of(tensor, astype(divided_by_norms(source, axis, order), dtype));
  });
}

}  // namespace fibril
