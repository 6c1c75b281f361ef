#include "cpu/kernels/select.h"

#include "core/shape.h"
#include "cpu/kernels/lookup.h"
#include "cpu/kernels/masks.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/affine_entries.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/search.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

/// The entries within the region's windows. `target` has as many cells as the windows select.
Tensor cut(const Tensor& tensor, const Region& region, Layout target) {
  const Layout& source = layout_of(tensor);
  const auto inside = StoredEntries::of(tensor, {.windows = region.windows});
  const Shape counts = region.window_shape();
  std::vector<Affine> maps;
  if (!source.is_blocked() && region.backwards == 0) {
    for (const Level& level : source.levels()) maps.push_back(region.inward(level.axis));
    return build_sorted(AffineEntries(inside, maps), {counts, tensor.format()}, std::move(target),
                        tensor.fill_value());
  }
  // Entries change their blocks or their order, so the order has to be found again.
  for (int axis = 0; axis < tensor.ndim(); ++axis) maps.push_back(region.inward(axis));
  const Remap to_axes = plan_remap(source, {tensor.shape(), Format()}, Order::row_major);
  const RemappedEntries by_axis(inside, to_axes);
  return build(AffineEntries(by_axis, maps), {counts, Format()}, std::move(target),
               tensor.fill_value(), Duplicates::first);
}

/// For each of the picks, what the tensor stores under it.
Tensor gather_picks(const Tensor& tensor, const Picks& picks, const Shape& shape, Layout target) {
  const std::vector<Array> cells =
      picks.mask ? stored_true_cells(*picks.mask, tensor, picks.axes) : picks.arrays;
  const Lookup lookup(tensor, picks.axes, cells[0].size());
  const ArrayEntries probes(items_at(cells, places_of(lookup.keys, picks.axes)), cells[0].size());
  const auto [found, slots] = list_matches(Subtrees(lookup.table, probes));

  const Axes others = other_axes(picks.axes, tensor.ndim());
  const std::vector<Array> rest = collect_columns(AxisEntries(lookup.table, others));
  std::vector<Array> columns(shape.size(), Buffer::zeroed(Dtype::int32, slots.size()).array());
  for (std::size_t k = 0; k < others.size(); ++k) columns[others[k]] = pick(rest[k], slots);
  columns[picks.axes[0]] = picks.mask ? pick(places_among_true(*picks.mask, cells), found) : found;
  return build(ArrayEntries(columns, pick(lookup.table.data(), slots)), {shape, Format()},
               std::move(target), tensor.fill_value(), Duplicates::first);
}

}  // namespace

Tensor read_region(const Tensor& tensor, const Region& region, Layout target) {
  if (region.picks.empty()) return cut(tensor, region, std::move(target));
  Shape shape = region.window_shape();
  Tensor result = region.has_whole_windows() ? tensor : cut(tensor, region, {shape, Format()});
  for (const Picks& picks : region.picks) {
    for (const int axis : picks.axes) shape[axis] = axis == picks.axes[0] ? picks.count : 1;
    const bool is_last = &picks == &region.picks.back();
    result = gather_picks(result, picks, shape, is_last ? target : Layout(shape, Format()));
  }
  return result;
}

}  // namespace fibril::cpu
