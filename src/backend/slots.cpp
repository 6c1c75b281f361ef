// Tensors that keep another tensor's entries in their slots, with other values or index widths.
#include "cpu/layout/entries/slots.h"

#include "backend/backend.h"
#include "core/numbers.h"
#include "cuda/backend.h"

namespace fibril::backend {
namespace {

/// The tensor's level arrays at the index widths that `layout` asks for. An array that already has
/// the right width is shared. `layout` may differ from the tensor's layout only in its widths.
std::vector<LevelArrays> levels_at_widths(const Tensor& tensor, const Layout& layout) {
  std::vector<LevelArrays> levels = TensorState::of(tensor).levels();
  for (int level = 0; level < layout.level_count(); ++level) {
    auto& [positions, coordinates] = levels[level];
    if (positions) {
      positions = as_dtype(positions, layout.position_dtype(level, coordinates.size()));
    }
    if (!coordinates) continue;
    const Dtype dtype = layout.coordinate_dtype(level);
    const int old_bits = layout_of(tensor).packed_bits(level);
    const int new_bits = layout.packed_bits(level);
    if (old_bits != new_bits) {
      const std::int64_t count = tensor.storage().values().size();
      if (old_bits != 0) coordinates = unpack_coordinates(coordinates, old_bits, count);
      if (new_bits != 0) coordinates = pack_coordinates(coordinates, new_bits);
    }
    coordinates = as_dtype(coordinates, dtype);
  }
  return levels;
}

}  // namespace

Tensor change_widths(const Tensor& tensor, Layout target) {
  Arrays arrays{levels_at_widths(tensor, target), tensor.storage().values()};
  return TensorState::make(std::move(target), std::move(arrays), tensor.fill_value(), tensor.nnz());
}

Tensor with_slots(const Tensor& tensor, Array slots, const Scalar& fill) {
  Layout layout(tensor.shape(), unpinned_format(tensor));
  Arrays arrays{levels_at_widths(tensor, layout), std::move(slots),
                TensorState::of(tensor).kept_starts};
  return TensorState::make(std::move(layout), std::move(arrays), fill, tensor.nnz());
}

Tensor with_entry_values(const Tensor& tensor, const Array& values, const Scalar& fill) {
  if (tensor.storage().values().size() == tensor.nnz()) return with_slots(tensor, values, fill);
  const auto spread = is_on_gpu(tensor) ? cuda::spread_over_slots : cpu::spread_over_slots;
  return with_slots(tensor, spread(tensor, values, fill), fill);
}

Tensor cast_values(const Tensor& tensor, Dtype dtype) {
  if (dtype == tensor.dtype() && tensor.format().widths() == Widths{}) return tensor;
  return with_slots(tensor, as_dtype(tensor.storage().values(), dtype),
                    cast_scalar(tensor.fill_value(), dtype));
}

}  // namespace fibril::backend
