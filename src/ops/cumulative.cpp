#include <fibril/cumulative.h>
#include <fibril/elementwise.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

/// A fill that changes a total each time it is met, as 1 does a sum, is stored in every cell.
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

}  // namespace

Tensor cumsum(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cumsum", [&] {
    return running(Reduction::sum, tensor, axis,
                   options.dtype.value_or(total_dtype(tensor.dtype())));
  });
}

Tensor cumprod(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cumprod", [&] {
    return running(Reduction::prod, tensor, axis,
                   options.dtype.value_or(total_dtype(tensor.dtype())));
  });
}

Tensor cummin(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cummin", [&] {
    return running(Reduction::min, tensor, axis, options.dtype.value_or(tensor.dtype()));
  });
}

Tensor cummax(const Tensor& tensor, int axis, const CumulativeOptions& options) {
  return as_operation("cummax", [&] {
    return running(Reduction::max, tensor, axis, options.dtype.value_or(tensor.dtype()));
  });
}

}  // namespace fibril
