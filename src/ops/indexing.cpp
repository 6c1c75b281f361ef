#include <fibril/indexing.h>
#include <fibril/join.h>
#include <fibril/layout.h>

#include "core/errors.h"
#include "core/shape.h"
#include "cpu/axis_entries.h"
#include "cpu/lists.h"
#include "cpu/pipeline.h"
#include "cpu/search.h"
#include "cpu/values.h"
#include "ops/apply.h"
#include "ops/lookup.h"
#include "ops/region.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

Shape window_counts(const Region& region) {
  Shape counts;
  for (const cpu::Window& window : region.windows) counts.push_back(window.count);
  return counts;
}

/// The entries within the region's windows, in a layout of as many cells.
Tensor cut(const Tensor& tensor, const Region& region, Layout target) {
  const Layout& source = layout_of(tensor);
  const auto inside = cpu::StoredEntries::of(tensor, {.windows = region.windows});
  const Shape counts = window_counts(region);
  std::vector<cpu::Affine> maps;
  if (!source.is_blocked() && std::ranges::count(region.runs_backwards, true) == 0) {
    for (const Level& level : source.levels()) maps.push_back(region.inward(level.axis));
    return cpu::build_sorted(cpu::AffineEntries(inside, maps), {counts, tensor.format()},
                             std::move(target), tensor.fill_value());
  }
  // Entries change their blocks or their order, so the order has to be found again.
  for (int axis = 0; axis < tensor.ndim(); ++axis) maps.push_back(region.inward(axis));
  const Remap to_axes = plan_remap(source, {tensor.shape(), Format()}, Order::row_major);
  const cpu::RemappedEntries by_axis(inside, to_axes);
  return cpu::build(cpu::AffineEntries(by_axis, maps), {counts, Format()}, std::move(target),
                    tensor.fill_value(), Duplicates::first);
}

/// For each position in the region's arrays, the fiber that they name there.
Tensor gather_fibers(const Tensor& tensor, const Region& region, Layout target) {
  const std::int64_t count = region.arrays[0].size();
  const Lookup lookup(tensor, region.array_axes, count);
  const cpu::ArrayEntries probes(items_at(region.arrays, places_of(lookup.keys, region.array_axes)),
                                 count);
  const auto [positions, slots] = cpu::list_matches(cpu::Fibers(lookup.table, probes));
  const cpu::AxisEntries rest(lookup.table, region.sliced_axes);
  const cpu::ArrayEntries entries(joined({positions}, cpu::pick(cpu::collect_columns(rest), slots)),
                                  cpu::pick(lookup.table.data(), slots));
  return cpu::build(entries, {region.shape(), Format()}, std::move(target), tensor.fill_value(),
                    Duplicates::first);
}

Tensor read_region(const Tensor& tensor, const Region& region, Layout target) {
  if (region.arrays.empty()) return cut(tensor, region, std::move(target));
  const Shape counts = window_counts(region);
  const bool is_whole =
      counts == tensor.shape() && std::ranges::count(region.runs_backwards, true) == 0;
  return gather_fibers(is_whole ? tensor : cut(tensor, region, {counts, Format()}), region,
                       std::move(target));
}

/// The inverse of reading a region, for one that names no cell twice.
Tensor place(const Tensor& part, const Region& region, Layout target) {
  const std::vector<Array> coords = part.coords();
  std::vector<Array> columns(target.rank(), Buffer::zeroed(Dtype::int32, part.nnz()).array());
  for (std::size_t from = region.arrays.empty() ? 0 : 1; const int axis : region.sliced_axes) {
    columns[axis] = coords[from++];
  }
  for (std::size_t k = 0; k < region.arrays.size(); ++k) {
    columns[region.array_axes[k]] =
        cpu::pick(region.arrays[k], cpu::as_dtype(coords[0], Dtype::int64));
  }
  std::vector<cpu::Affine> maps;
  for (int axis = 0; axis < target.rank(); ++axis) maps.push_back(region.outward(axis));
  const cpu::ArrayEntries entries(columns, part.data());
  return cpu::build(cpu::AffineEntries(entries, maps), {region.source_shape, Format()},
                    std::move(target), part.fill_value(), Duplicates::first);
}

/// Leaves only the last of the arrays' positions that name each fiber, and returns which those are.
Array keep_last_repeats(Region& region) {
  const Tensor last = from_coords(
      {region.arrays.begin(), region.arrays.end()}, cpu::iota(region.arrays[0].size()),
      items_at(region.source_shape, region.array_axes), {.duplicates = Duplicates::last});
  region.arrays = cpu::pick(region.arrays, last.data());
  return last.data();
}

}  // namespace

Scalar at(const Tensor& tensor, const std::vector<std::int64_t>& cell) {
  return as_operation("at", [&] {
    if (cell.size() != tensor.shape().size()) {
      throw OutOfRange("cell ", cell, " needs one index for each axis of shape ", tensor.shape());
    }
    detail::require_cpu(tensor.device());
    const Array& values = tensor.storage().values();
    const Region region(tensor.shape(), {cell.begin(), cell.end()});
    if (values.size() == 0) return tensor.fill_value();
    const Range slot = cpu::find_slots(layout_of(tensor), levels_of(tensor), region.windows);
    return slot.size() == 0 ? tensor.fill_value()
                            : Scalar(values.dtype(), address_of(values, slot.begin));
  });
}

Tensor index(const Tensor& tensor, const std::vector<Index>& indices,
             const LayoutOptions& options) {
  return as_operation("index", [&] {
    const Region region(tensor.shape(), indices);
    return read_region(tensor, region,
                       options.format ? Layout(region.shape(), *options.format)
                                      : kept_layout({&tensor, 1}, region.shape()));
  });
}

Tensor take(const Tensor& tensor, ArrayView indices, int axis) {
  return as_operation("take", [&] {
    std::vector<Index> slices(normalize_axis(axis, tensor.ndim()), Slice{});
    const Region region(tensor.shape(), joined(slices, {indices}));
    const Axes back = inverse(joined(region.array_axes, region.sliced_axes));
    const Layout target = kept_layout({&tensor, 1}, items_at(region.shape(), back));
    return transpose(read_region(tensor, region, {region.shape(), relabel(target.format(), back)}),
                     back);
  });
}

Tensor assign(const Tensor& tensor, const std::vector<Index>& indices, const Tensor& value) {
  return as_operation("assign", [&] {
    const Scalar& fill = tensor.fill_value();
    Region region(tensor.shape(), indices);
    Tensor fresh = broadcast_to(prune(refill(value, fill)), region.shape());
    if (!region.arrays.empty()) fresh = take(fresh, keep_last_repeats(region), 0);

    const Tensor old = read_region(tensor, region, {region.shape(), Format()});
    const Tensor erased = with_entry_values(old, cpu::filled_buffer(fill, old.nnz()).array(), fill);
    const Tensor changes = place(overlay(erased, fresh), region, layout_of(tensor).as_lists());
    return relayout_pruned(overlay(tensor, changes), kept_layout({&tensor, 1}, tensor.shape()));
  });
}

}  // namespace fibril
