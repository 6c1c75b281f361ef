// The members of Tensor that read its entries.
#include "core/errors.h"
#include "core/tensor.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cuda/backend.h"

namespace fibril {

std::vector<Array> Tensor::coords() const {
  return as_operation("coords", [&] {
    if (device() == Device::cuda) return cuda::coords(*this);
    return cpu::collect_columns(cpu::AxisEntries(*this));
  });
}

Array Tensor::data() const {
  return as_operation("data", [&] {
    if (device() == Device::cuda) return cuda::data(*this);
    if (storage().values().size() == nnz()) return storage().values();
    return cpu::collect_values(cpu::StoredEntries::of(*this));
  });
}

void Tensor::for_each_batch(
    const std::function<void(const std::int64_t*, const void*, std::size_t)>& visit) const {
  const cpu::AxisEntries entries(*this);
  cpu::Tile tile(entries);
  const int rank = ndim();
  tile.want_first(rank);
  std::vector<std::int64_t> coords;
  for_each_tile({0, entries.size()}, [&](Range range) {
    tile.read(range);
    coords.resize(range.size() * rank);
    for (int axis = 0; axis < rank; ++axis) {
      for (std::int64_t i = 0; i < range.size(); ++i) {
        coords[(i * rank) + axis] = static_cast<std::int64_t>(tile[axis][i]);
      }
    }
    visit(coords.data(), tile.values(range), range.size());
  });
}

}  // namespace fibril
