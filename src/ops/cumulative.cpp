#include <fibril/cumulative.h>
#include <fibril/elementwise.h>
#include <fibril/layout.h>
#include <fibril/moves.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

/// Stores the fill in every cell if it keeps changing a running total, as 1 does in a sum.
Tensor with_steady_fill(const Tensor& tensor, Reduction reduction) {
  if (reduction != Reduction::sum && reduction != Reduction::prod) return tensor;
  const bool adds = reduction == Reduction::sum;
  const Tensor fill = fill_of(tensor);
  const Tensor twice = adds ? fill + fill : fill * fill;
  const bool is_steady = backend::same_value(at(twice, {}), tensor.fill_value());
  if (is_steady && !stores_every_cell(tensor)) return tensor;
  return refill(tensor, zero_of(tensor.dtype()));
}

Tensor running(Reduction reduction, const Tensor& tensor, int axis, Dtype dtype) {
  const Axes along{normalize_axis(axis, tensor.ndim())};
  if (dtype == Dtype::bool_ && reduction == Reduction::sum) reduction = Reduction::max;
  const Tensor steady = with_steady_fill(astype(tensor, dtype), reduction);
  return relayout(backend::accumulate(with_axes_last(steady, along), reduction),
                  kept_layout({&tensor, 1}, tensor.shape()));
}

Tensor running_total(Reduction reduction, const Tensor& tensor, int axis,
                     const CumulativeOptions& options) {
  const Scalar neutral = reduction == Reduction::prod;
  Tensor totals = running(reduction, options.skip_nan ? without_nan(tensor, neutral) : tensor, axis,
                          options.dtype.value_or(total_dtype(tensor.dtype())));
  if (!options.include_initial) return totals;
  std::vector<std::array<Margin, 2>> margins(tensor.ndim());
  margins[normalize_axis(axis, tensor.ndim())][0] = {1, neutral};
  return pad(totals, margins);
}

Tensor running_extreme(Reduction reduction, const Tensor& tensor, int axis,
                       const CumulativeOptions& options) {
  if (options.skip_nan || options.include_initial) {
    throw InvalidArgument("skip_nan and include_initial are for sums and products only");
  }
  return running(reduction, tensor, axis, options.dtype.value_or(tensor.dtype()));
}

}  // namespace

Tensor cumsum(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cumsum",
                      [&] { return running_total(Reduction::sum, tensor, axis, options); });
}

Tensor cumprod(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cumprod",
                      [&] { return running_total(Reduction::prod, tensor, axis, options); });
}

Tensor cummin(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cummin",
                      [&] { return running_extreme(Reduction::min, tensor, axis, options); });
}

Tensor cummax(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cummax",
                      [&] { return running_extreme(Reduction::max, tensor, axis, options); });
}

}  // namespace fibril
