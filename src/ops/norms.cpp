#include <fibril/layout.h>
#include <fibril/reduce.h>

#include <cmath>
#include <limits>

#include "core/errors.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/reduce.h"

namespace fibril {
namespace {

Tensor magnitudes_of(const Tensor& tensor) {
  return abs(astype(tensor, promote(tensor.dtype(), Dtype::float64)));
}

/// The norm, as float64.
Tensor norm_of_order(const Tensor& tensor, double order, const AxesOptions& options) {
  if ((order == 1 || order == 2) && !options.where && has_fill(tensor, 0)) {
    const Tensor reals = is_complex(tensor.dtype()) ? magnitudes_of(tensor) : tensor;
    const Reduction total = order == 1 ? Reduction::magnitudes : Reduction::squares;
    return raised(run_reduction(total, reals, {options.axes, options.keepdims, Dtype::float64}),
                  1 / order);
  }
  const Tensor sizes = magnitudes_of(tensor);
  ReduceOptions along{.axes = options.axes, .keepdims = options.keepdims, .where = options.where};
  if (order == 0) return astype(count_nonzero(sizes, options), Dtype::float64);
  if (!std::isinf(order)) return raised(sum(raised(sizes, order), along), 1 / order);
  if (order < 0) return min(sizes, along);
  if (options.where || cell_count(sizes.shape()) == 0) along.initial = 0;
  return max(sizes, along);
}

Tensor as_norm_of(const Tensor& tensor, const Tensor& norms) {
  const Dtype dtype = real_dtype(average_dtype(tensor.dtype()));
  return dtype == norms.dtype() ? norms : prune(astype(norms, dtype));
}

}  // namespace

Tensor norm(const Tensor& tensor, const AxesOptions& options) {
  return as_operation("norm", [&] { return vector_norm(tensor, 2, options); });
}

Tensor vector_norm(const Tensor& tensor, double order, const AxesOptions& options) {
  return as_operation("vector_norm",
                      [&] { return as_norm_of(tensor, norm_of_order(tensor, order, options)); });
}

Tensor matrix_norm(const Tensor& tensor, double order, const AxesOptions& options) {
  return as_operation("matrix_norm", [&] {
    const Axes axes = normalize_axes(options.axes.value_or(Axes{-2, -1}), tensor.ndim());
    if (axes.size() != 2 || (std::abs(order) != 1 && !std::isinf(order))) {
      throw InvalidArgument("there is no norm of order ", Scalar(order), " over ", axes.size(),
                            " axes");
    }
    // The norms of order 1 and -1 compare column sums. The infinite orders compare row sums.
    const int summed = axes[std::isinf(order) ? 1 : 0];
    const Tensor sums = norm_of_order(tensor, 1, {Axes{summed}, true, options.where});
    return as_norm_of(tensor, norm_of_order(sums, order * std::numeric_limits<double>::infinity(),
                                            {axes, options.keepdims}));
  });
}

}  // namespace fibril
