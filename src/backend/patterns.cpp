// Unions, intersections and differences of the cells that tensors store.
#include <cstring>

#include "backend/backend.h"
#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/compute/lookup.h"
#include "backend/cpu/compute/masks.h"
#include "backend/cpu/entries/affine_entries.h"
#include "backend/cpu/entries/axis_entries.h"
#include "backend/cpu/entries/search.h"
#include "backend/cuda/backend.h"
#include "core/shape.h"

namespace fibril::backend {
namespace {

using cpu::MergedEntries;
using cpu::StoredEntries;

Tensor marks(std::vector<Array> columns, std::int64_t count, const Layout& lists) {
  const cpu::ArrayEntries cells(std::move(columns), Buffer::zeroed(Dtype::bool_, count).array());
  return cpu::build(cells, lists, lists, false, Duplicates::first);
}

}  // namespace

Tensor erase(const Tensor& tensor, const Region& region) {
  Region listed = region;
  for (Picks& picks : listed.picks) {
    if (!picks.mask) continue;
    picks.arrays = stored_true_cells(*std::exchange(picks.mask, {}), tensor, picks.axes);
    picks.count = picks.arrays[0].size();
  }
  const Scalar none = std::int64_t{-1};
  const Tensor numbered = TensorState::make(
      layout_of(tensor), {levels_of(tensor), spread_over_slots(tensor, iota(tensor.nnz()), none)},
      none, tensor.nnz());
  const Array inside = select(numbered, listed, {listed.shape(), Format()}).data();
  const Array kept = cpu::all_but(inside, tensor.nnz());
  const auto stored = StoredEntries::of(tensor);
  const Layout lists = layout_of(tensor).as_lists();
  return cpu::build_sorted(cpu::ArrayEntries(pick(cpu::collect_columns(stored), kept),
                                             pick(cpu::collect_values(stored), kept)),
                           lists, lists, tensor.fill_value());
}

Tensor place_in_region(const Tensor& part, const Region& region, Layout target) {
  std::vector<Array> columns = part.coords();
  for (const Picks& picks : region.picks) {
    const Array places = cpu::as_dtype(columns[picks.axes[0]], Dtype::int64);
    const std::vector<Array> cells =
        picks.mask ? true_cells_at(*picks.mask, places) : cpu::pick(picks.arrays, places);
    for (std::size_t k = 0; k < cells.size(); ++k) columns[picks.axes[k]] = cells[k];
  }
  std::vector<Affine> maps;
  for (int axis = 0; axis < target.rank(); ++axis) maps.push_back(region.outward(axis));
  const cpu::ArrayEntries entries(columns, part.data());
  return cpu::build(cpu::AffineEntries(entries, maps), {region.source_shape, Format()},
                    std::move(target), part.fill_value(), Duplicates::first);
}

Tensor overlay(const Tensor& base, const Tensor& top) {
  const Layout lists = layout_of(base).as_lists();
  const auto below = StoredEntries::of(base);
  const auto above = StoredEntries::of(top);
  const Scalar& fill = base.fill_value();
  return cpu::build_sorted(
      MergedEntries({below, fill}, {above, fill}, lists.level_sizes(), base.dtype()), lists, lists,
      fill);
}

Tensor cells_of_either(const Tensor& a, const Tensor& b, const Layout& layout) {
  if (is_on_gpu(a)) return cuda::cells_of_either(a, b, layout);
  const auto left = StoredEntries::of(a);
  const auto right = StoredEntries::of(b);
  const MergedEntries merged({left, a.fill_value()}, {right, b.fill_value()}, layout.level_sizes(),
                             Dtype::bool_);
  return marks(cpu::collect_columns(merged), merged.size(), layout.as_lists());
}

/// This is a join on their shared axes.
Tensor cells_of_both(const Tensor& a, const Tensor& b) {
  if (is_on_gpu(a)) return cuda::cells_of_both(a, b);
  Axes shared;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (a.shape()[axis] != 1 && b.shape()[axis] != 1) shared.push_back(axis);
  }
  const Lookup lookup(b, shared, a.nnz());
  const auto [from_a, from_b] =
      cpu::list_matches(cpu::Subtrees(lookup.table, cpu::AxisEntries(a, lookup.keys)));
  std::vector<Array> columns = a.coords();
  const std::vector<Array> b_columns = lookup.table.coords();
  for (int axis = 0; axis < a.ndim(); ++axis) {
    columns[axis] = a.shape()[axis] == 1 ? cpu::pick(b_columns[axis], from_b)
                                         : cpu::pick(columns[axis], from_a);
  }
  return marks(columns, from_a.size(), {broadcast_shapes(a.shape(), b.shape()), Format()});
}

Array line_up(const Tensor& operand, const Tensor& cells) {
  if (operand.nnz() == cells.nnz()) return operand.data();
  if (is_on_gpu(cells)) return backend::values_at(operand, cells);
  const auto all = StoredEntries::of(cells);
  const auto own = StoredEntries::of(operand);
  const auto right_values = [width = itemsize(operand.dtype())](const void*, const void* right,
                                                                void* results, std::int64_t count) {
    std::memcpy(results, right, count * width);
  };
  return cpu::collect_values(MergedEntries({all, cells.fill_value()}, {own, operand.fill_value()},
                                           layout_of(cells).level_sizes(), operand.dtype(),
                                           right_values));
}

}  // namespace fibril::backend
