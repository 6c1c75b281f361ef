#include "ops/relayout.h"

#include <fibril/layout.h>

#include "backend/backend.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

/// The tensor's level arrays at the index widths that `layout` asks for. An array that already has
/// the right width is shared. `layout` may differ from the tensor's layout only in its widths.
std::vector<LevelArrays> levels_at_widths(const Tensor& tensor, const Layout& layout) {
  std::vector<LevelArrays> levels = TensorState::of(tensor).levels();
  for (int level = 0; level < layout.level_count(); ++level) {
    auto& [positions, coordinates] = levels[level];
    if (positions) {
      positions = backend::as_dtype(positions, layout.position_dtype(level, coordinates.size()));
    }
    if (!coordinates) continue;
    const Dtype dtype = layout.coordinate_dtype(level);
    const int old_bits = layout_of(tensor).packed_bits(level);
    const int new_bits = layout.packed_bits(level);
    if (old_bits != new_bits) {
      const std::int64_t count = tensor.storage().values().size();
      if (old_bits != 0) coordinates = backend::unpack_coordinates(coordinates, old_bits, count);
      if (new_bits != 0) coordinates = backend::pack_coordinates(coordinates, new_bits);
    }
    coordinates = backend::as_dtype(coordinates, dtype);
  }
  return levels;
}

}  // namespace

Tensor relayout(const Tensor& tensor, Layout target, Order order) {
  if (target.shape() == tensor.shape() && target.format() == tensor.format()) {
    Arrays arrays{levels_at_widths(tensor, target), tensor.storage().values()};
    return TensorState::make(std::move(target), std::move(arrays), tensor.fill_value(),
                             tensor.nnz());
  }
  return backend::change_layout(tensor, std::move(target), order, false);
}

Tensor relayout_pruned_if(bool prune, const Tensor& tensor, Layout target) {
  if (!prune) return relayout(tensor, std::move(target));
  return backend::change_layout(tensor, std::move(target), Order::row_major, true);
}

Tensor relayout_pruned(const Tensor& tensor, Layout target) {
  const bool has_fills = backend::holds_fill(tensor.storage().values(), tensor.fill_value());
  return relayout_pruned_if(has_fills, tensor, std::move(target));
}

Tensor in_order_of(const Tensor& tensor, const Layout& layout) {
  const bool fits = tensor.shape() == layout.shape() && layout.orders_like(layout_of(tensor));
  if (fits) return tensor;
  const bool has_fibers = kernel_for(layout, tensor.nnz()) == Kernel::fibers &&
                          is_worth_a_table(*fiber_count(layout), tensor.nnz());
  return relayout(tensor, has_fibers ? with_fiber_starts(layout) : layout.as_lists());
}

Tensor with_slots(const Tensor& tensor, Array slots, const Scalar& fill) {
  Layout layout(tensor.shape(), unpinned_format(tensor));
  Arrays arrays{levels_at_widths(tensor, layout), std::move(slots),
                TensorState::of(tensor).kept_starts};
  return TensorState::make(std::move(layout), std::move(arrays), fill, tensor.nnz());
}

Tensor with_entry_values(const Tensor& tensor, const Array& values, const Scalar& fill) {
  return with_slots(tensor, backend::spread_over_slots(tensor, values, fill), fill);
}

}  // namespace fibril
