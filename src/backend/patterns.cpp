// Intersections and differences of the cells that tensors store.
#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/lookup.h"
#include "cpu/kernels/masks.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/affine_entries.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/search.h"
#include "cpu/layout/entries/slots.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

using cpu::StoredEntries;

Tensor marks(std::vector<Array> columns, std::int64_t count, const Layout& lists) {
  const cpu::ArrayEntries cells(std::move(columns), Buffer::zeroed(Dtype::bool_, count).array());
  return cpu::build(cells, lists, lists, false, Duplicates::first);
}

/// The tensor without the entries that have these numbers. A number may repeat, or be -1.
Tensor without_entries(const Tensor& tensor, const Array& numbers) {
  const Buffer flags = cpu::filled_buffer(true, tensor.nnz());
  for (const std::int64_t number : numbers.as<std::int64_t>()) {
    if (number >= 0) flags.data<bool>()[number] = false;
  }
  return keep_flagged(tensor, flags.array());
}

}  // namespace

Tensor keep_flagged(const Tensor& tensor, const Array& flags) {
  if (fibers::has_table(tensor)) {
    return fibers::tensor_of(
        fibers::keep_flagged(fibers::fibers_of(tensor), elements<std::uint8_t>(flags)),
        without_padding(layout_of(tensor)), tensor.fill_value());
  }
  const Array kept = cpu::where_true(cpu::as_dtype(flags, Dtype::bool_));
  const Layout lists = layout_of(tensor).as_lists();
  const cpu::ArrayEntries entries(cpu::pick(cpu::collect_columns(StoredEntries::of(tensor)), kept),
                                  cpu::pick(tensor.data(), kept));
  return cpu::build_sorted(entries, lists, lists, tensor.fill_value());
}

Tensor erase(const Tensor& tensor, const Tensor& cells) {
  return without_entries(tensor, values_at(cpu::numbered(tensor), cells));
}

Tensor erase(const Tensor& tensor, const Region& region) {
  Region listed = region;
  for (Picks& picks : listed.picks) {
    if (!picks.mask) continue;
    picks.arrays = stored_true_cells(*std::exchange(picks.mask, {}), tensor, picks.axes);
    picks.count = picks.arrays[0].size();
  }
  return without_entries(tensor,
                         select(cpu::numbered(tensor), listed, {listed.shape(), Format()}).data());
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

/// The intersection is a relational join on the axes that neither tensor broadcasts.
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

}  // namespace fibril::backend
