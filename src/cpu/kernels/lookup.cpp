#include "cpu/kernels/lookup.h"

#include "backend/backend.h"
#include "core/shape.h"

namespace fibril {
namespace {

Tensor keyed_by(const Axes& keys, const Tensor& tensor, std::int64_t probes) {
  const Layout& layout = layout_of(tensor);
  const bool leads =
      !layout.is_blocked() &&
      std::ranges::equal(keys, std::span(layout.levels()).first(keys.size()), {}, {}, &Level::axis);
  // A dense first level spares each probe a binary search. That repays a pass over the entries.
  const bool wants_dense_top = !keys.empty() && tensor.ndim() > 1 && probes > tensor.nnz() / 16 &&
                               tensor.shape()[keys[0]] / 4 <= probes;
  if (leads && (!wants_dense_top || layout.levels()[0].kind == LevelKind::dense)) return tensor;
  const Axes axes = joined(keys, layout.in_level_order(other_axes(keys, tensor.ndim())));
  return backend::change_layout(tensor,
                                {tensor.shape(), listed_format(axes, wants_dense_top ? 1 : 0)},
                                Order::row_major, false);
}

}  // namespace

Lookup::Lookup(const Tensor& tensor, const Axes& axes, std::int64_t probes)
    : keys(layout_of(tensor).in_level_order(axes)), table(keyed_by(keys, tensor, probes)) {}

}  // namespace fibril
