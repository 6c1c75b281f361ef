// Slicing, gathering and joining, on lists of coordinates.
#include "core/shape.h"
#include "cuda/runs.cuh"
#include "cuda/search.cuh"
#include "plan/arithmetic.h"

namespace fibril::cuda {
namespace {

/// A window on one axis.
struct Cut {
  Column from;
  Column to;
  Window window;
  Divisor<std::uint64_t> by_step{1};
  bool runs_backwards = false;
};

/// The entries within the region's windows, at their coordinates there.
Entries within_windows(const Entries& entries, const Region& region) {
  Table<Cut, max_rank> cuts;
  Entries moved = entries;
  bool drops = false;
  for (int axis = 0; axis < std::ssize(region.windows); ++axis) {
    const Window& window = region.windows[axis];
    const bool is_whole = window.count == region.source_shape[axis];
    if (is_whole && !region.runs_backwards(axis)) continue;
    drops = drops || !is_whole;
    moved.columns[axis] = allocate(index_dtype(window.count), entries.size());
    cuts.push_back({entries.columns[axis], moved.columns[axis], window,
                    Divisor<std::uint64_t>(window.step), region.runs_backwards(axis)});
  }
  if (cuts.size() == 0) return entries;
  const Array flags = allocate(Dtype::bool_, entries.size());
  auto* stays = address_as<bool>(flags);
  for_each_index(entries.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    bool is_inside = true;
    for (int c = 0; c < cuts.size() && is_inside; ++c) {
      const auto [first, step, count] = cuts[c].window;
      const std::int64_t offset = cuts[c].from[i] - first;
      const std::int64_t place = offset < 0 ? count : cuts[c].by_step.quotient(offset);
      is_inside = place < count && place * step == offset;
      if (is_inside) cuts[c].to.set(i, cuts[c].runs_backwards ? count - 1 - place : place);
    }
    stays[i] = is_inside;
  });
  return drops ? moved.at(list_unless_all(flags)) : moved;
}

/// For each of the picks, the entries under it. `table` must be sorted on `keys`, which lists the
/// picks' axes.
Entries gather_picks(const Entries& table, const Picks& picks, const Axes& keys) {
  std::vector<Array> probes = items_at(picks.arrays, places_of(keys, picks.axes));
  for (Array& indices : probes) {
    if (indices.device() == Device::cpu) indices = upload(indices);
    const Call reads(indices);
  }
  const Matches matches =
      list_matches({items_at(table.columns, keys), table.size(), probes}, picks.count);
  Entries picked{table.columns, gather(table.values, matches.cells)};
  for (int axis = 0; Array & column : picked.columns) {
    if (std::ranges::count(keys, axis++) == 0) {
      column = gather(column, matches.cells);
    } else {
      column = axis - 1 == picks.axes[0] ? matches.probes : zero_indices(matches.cells.size());
    }
  }
  return picked;
}

}  // namespace

Tensor select(const Tensor& tensor, const Region& region, const Layout& target) {
  const Call call(tensor);
  const Layout& source = layout_of(tensor);
  Entries entries = within_windows(entries_by_axis(tensor), region);
  Shape shape = region.window_shape();
  bool keeps_order = !source.is_blocked() && region.backwards == 0;
  if (keeps_order && region.picks.empty()) {
    const Layout lists(shape, source.as_lists().format());
    entries.columns = items_at(entries.columns, source.in_level_order(all_axes(source.rank())));
    return run_plan(entries, plan_layout(lists, target), target, tensor.fill_value());
  }
  for (const Picks& picks : region.picks) {
    if (picks.mask) refuse_on_gpu("a mask that is true in its unstored cells");
    const Axes keys = source.in_level_order(picks.axes);
    if (!keeps_order || !is_sorted_on(source, keys))
      entries = sorted_on(entries, shape, keys).entries;
    entries = gather_picks(entries, picks, keys);
    for (const int axis : picks.axes) shape[axis] = axis == picks.axes[0] ? picks.count : 1;
    keeps_order = false;
  }
  return from_unsorted(entries, shape, target, tensor.fill_value());
}

Tensor band(const Tensor& tensor, int rows, int columns, std::int64_t least, std::int64_t most) {
  const Call call(tensor);
  const Entries entries = entries_by_axis(tensor);
  const Column row(entries.columns[rows]);
  const Column column(entries.columns[columns]);
  const Array flags = allocate(Dtype::bool_, entries.size());
  auto* stays = address_as<bool>(flags);
  for_each_index(entries.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    const std::int64_t offset = column[i] - row[i];
    stays[i] = offset >= least && offset <= most;
  });
  return from_unsorted(entries.at(list_unless_all(flags)), tensor.shape(),
                       {tensor.shape(), Format()}, tensor.fill_value());
}

Tensor broadcast(const Tensor& tensor, const Shape& shape) {
  const Call call(tensor);
  // The copies are the cells of a grid of the entries by the axes that they are repeated along.
  Shape grid{tensor.nnz()};
  for (int axis = 0; axis < tensor.ndim(); ++axis) {
    if (tensor.shape()[axis] == 1) grid.push_back(shape[axis]);
  }
  const Array positions = allocate(Dtype::int64, Natural::product(grid));
  write_shifted({}, 0, positions);
  const std::vector<Array> places = unravel(positions, grid);
  Entries copies = entries_by_axis(tensor).at(places[0]);
  for (int axis = 0, next = 1; axis < tensor.ndim(); ++axis) {
    if (tensor.shape()[axis] == 1) copies.columns[axis] = places[next++];
  }
  return from_unsorted(copies, shape, {shape, Format()}, tensor.fill_value());
}

Tensor place(std::span<const Tensor> pieces, std::span<const Shape> corners, const Layout& target,
             const Scalar& fill) {
  const Call call(pieces);
  std::int64_t count = 0;
  for (const Tensor& piece : pieces) count += piece.nnz();
  Entries all{{}, allocate(fill.dtype(), count)};
  for (const std::int64_t extent : target.shape()) {
    all.columns.push_back(allocate(index_dtype(extent), count));
  }
  std::int64_t written = 0;
  for (std::size_t k = 0; k < pieces.size(); written += pieces[k++].nnz()) {
    const Entries own = entries_by_axis(pieces[k]);
    for (int axis = 0; axis < target.rank(); ++axis) {
      write_shifted(own.columns[axis], corners[k][axis],
                    part_of(all.columns[axis], written, own.size()));
    }
    copy_bytes(address_as<void>(part_of(all.values, written, own.size())), own.values.address(),
               own.values.nbytes());
  }
  return from_unsorted(all, target.shape(), target, fill, Duplicates::sum);
}

}  // namespace fibril::cuda
