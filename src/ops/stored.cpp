#include <fibril/elementwise.h>
#include <fibril/reduce.h>
#include <fibril/stored.h>

#include <cmath>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

Tensor in_format_of(const Tensor& tensor, const Tensor& result) {
  return relayout(result, {tensor.shape(), unpinned_format(tensor)});
}

/// Each fiber's norm in float64, or 1 in the place of zero.
Tensor divisors_of(const Tensor& tensor, int axis, double order) {
  const ReduceOptions along{Axes{axis}, true};
  const auto raised = [](const Tensor& base, double power) {
    if (power == 1) return base;
    if (power == 2) return base * base;
    if (power == 0.5) return sqrt(base);
    return map<double>(base, [=](double value) { return std::pow(value, power); });
  };
  const Tensor sizes = abs(astype(tensor, promote(tensor.dtype(), Dtype::float64)));
  const Tensor norms =
      std::isinf(order) ? max(sizes, along) : raised(sum(raised(sizes, order), along), 1 / order);
  return where(equal(norms, 0), 1, norms);
}

}  // namespace

Tensor pattern(const Tensor& tensor) {
  return as_operation("pattern", [&] {
    return with_entry_values(tensor, backend::filled_beside(tensor, true, tensor.nnz()), false);
  });
}

Tensor keep_largest(const Tensor& tensor, std::int64_t count, int axis,
                    const KeepLargestOptions& options) {
  return as_operation("keep_largest", [&] {
    if (count < 0) throw InvalidArgument("cannot keep ", count, " entries; give 0 or more");
    if (options.group && *options.group < 1) {
      throw InvalidArgument("a group must have at least 1 cell, not ", *options.group);
    }
    const Tensor ordered = with_axes_last(tensor, {normalize_axis(axis, tensor.ndim())});
    return in_format_of(tensor, backend::keep_largest(ordered, count, options));
  });
}

Tensor normalize(const Tensor& tensor, int axis, double order) {
  return as_operation("normalize", [&] {
    if (!(order > 0)) throw InvalidArgument("the order must be positive, not ", Scalar(order));
    axis = normalize_axis(axis, tensor.ndim());
    const Dtype dtype = average_dtype(tensor.dtype());
    Tensor source = astype(tensor, dtype);
    if (stores_every_cell(source)) source = with_fill(source, 0);
    if (cell_count(source.shape()) == 0) return source;
    if (!has_fill(source, 0)) {
      return in_format_of(tensor, astype(source / divisors_of(source, axis, order), dtype));
    }
    if (auto normalized = backend::normalize(source, axis, order)) return *std::move(normalized);
    const backend::BinaryKernel divide(Binary::divide, dtype, Dtype::float64);
    const Array shares = backend::evaluate(
        divide, source.data(), backend::values_at(divisors_of(source, axis, order), source));
    return astype(with_entry_values(source, shares, zero_of(shares.dtype())), dtype);
  });
}

}  // namespace fibril
