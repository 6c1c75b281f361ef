#include "cpu/kernels/reduce.h"

#include <cstring>

#include "core/shape.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/groups.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

void find_positions(std::span<const Column> columns, const Shape& extents, std::uint64_t* positions,
                    std::int64_t count) {
  std::fill_n(positions, count, 0);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (std::int64_t i = 0; i < count; ++i) {
      const UInt128 position = (UInt128{positions[i]} * extents[c]) + columns[c][i];
      positions[i] = static_cast<std::uint64_t>(std::min<UInt128>(position, position_limit));
    }
  }
}

/// For entries that are grouped. Each tile finishes the groups that lie wholly within it, and
/// leaves the states at its two edges, which are then merged in order.
class GroupedFold {
 public:
  /// The entries have the kept columns, and after them one for each of `position_extents`.
  GroupedFold(const Entries& entries, Shape position_extents, const Fold& fold, const Scalar& fill)
      : entries_(entries),
        position_extents_(std::move(position_extents)),
        kept_(entries.column_count() - static_cast<int>(position_extents_.size())),
        fold_(fold),
        groups_(entries, kept_),
        tiles_(ceil_div(entries.size(), tuning.tile)),
        carried_(fold, tiles_),
        left_open_(fold, tiles_),
        results_(fill.dtype(), groups_.size()),
        watch_(fill) {}

  ArrayEntries run() {
    for_each_tiled_part(entries_.size(), [&](Range part) { fold_part(part); });
    finish_edges();
    return {groups_.coordinates(), results_.array()};
  }

  bool gave_fill() const { return watch_.has_seen_fill(); }

 private:
  void fold_part(Range part) {
    GroupReader reader(groups_, part.begin);
    Tile& tile = reader.tile();
    tile.want_first(entries_.column_count());
    const States states(fold_, std::min(part.size(), tuning.tile) + 1);
    const Scratch scratch(2, part.size(), 16);
    auto* positions = scratch.column<std::uint64_t>(1);
    for_each_tile(part, [&](Range range) {
      const Range fresh = reader.read(range);
      if (fold_.needs_positions()) {
        find_positions(tile.columns().subspan(kept_), position_extents_, positions, range.size());
      }
      fold_.clear(states[0], fresh.size() + 1);
      fold_.add(states[0], fresh.size() > 0 ? reader.started() : nullptr,
                tile.values_as(fold_.input(), range, scratch.column(0)), positions, range.size());
      carried_.copy_from(range.begin / tuning.tile, states[0]);
      if (fresh.size() == 0) return;
      left_open_.copy_from(range.begin / tuning.tile, states[fresh.size()]);
      finish(states, {1, fresh.size()}, fresh.begin);
    });
  }

  void finish_edges() {
    for (std::int64_t tile = 0; tile < tiles_;) {
      const std::int64_t open = tile;
      while (++tile < tiles_) {
        fold_.merge(left_open_[open], carried_[tile], 1);
        if (groups_.starting_in(tile).size() > 0) break;
      }
      finish(left_open_, {open, open + 1}, groups_.starting_in(open).end - 1);
    }
  }

  void finish(const States& states, Range some, std::int64_t at) {
    states.finish(some, results_, at);
    watch_.look_at(results_.at(at), some.size());
  }

  const Entries& entries_;
  Shape position_extents_;
  int kept_;
  const Fold& fold_;
  Groups groups_;
  std::int64_t tiles_;
  States carried_;
  States left_open_;
  Buffer results_;
  FillWatch watch_;
};

/// For entries in any order and far fewer cells, where sorting would cost more than giving each
/// chunk a state for every cell.
Array fold_into_cells(const Entries& entries, const Shape& shape, int chunk_count, const Fold& fold,
                      Dtype dtype) {
  const std::int64_t cells = merged_extent(shape);
  const Shape strides = strides_of(shape);
  const Parts chunks(entries.size(), chunk_count);
  const States states(fold, chunk_count * cells);
  parallel_for(chunk_count, threads_for(entries.size()), [&](std::int64_t chunk) {
    Tile tile(entries);
    tile.want_first(entries.column_count());
    const Scratch scratch(2, entries.size(), 16);
    fold.clear(states[chunk * cells], cells);
    for_each_tile(chunks[static_cast<int>(chunk)], [&](Range range) {
      tile.read(range);
      flatten(tile.columns(), strides, scratch.column<std::int64_t>(1), range.size());
      fold.add(states[chunk * cells], scratch.column<std::int64_t>(1),
               tile.values_as(fold.input(), range, scratch.column(0)), nullptr, range.size());
    });
  });
  return states.merge_chunks(chunk_count, cells, dtype);
}

}  // namespace

Summation summation_of(const Tensor& tensor, const Axes& kept, const Fold& fold) {
  if (fold.needs_positions()) return {Summation::Cuts::tiles};
  return stream_summation(layout_of(tensor), tensor.nnz(), kept, fold.state_size() / 8);
}

Reduced reduce(const Tensor& tensor, const Axes& kept, const Fold& fold, Dtype dtype) {
  const Shape shape = items_at(tensor.shape(), kept);
  const Axes placing = fold.needs_positions() ? other_axes(kept, tensor.ndim()) : Axes();
  const Scalar fill = result_of_nothing(fold, dtype);
  AxisEntries entries(tensor, joined(kept, placing));

  if (const Summation sums = summation_of(tensor, kept, fold);
      sums.cuts == Summation::Cuts::parts) {
    Arrays arrays{.levels = std::vector<LevelArrays>(shape.size()),
                  .values = fold_into_cells(entries, shape, sums.parts, fold, dtype)};
    const bool has_fills = holds_fill(arrays.values, fill);
    return {make_tensor({shape, "dense"}, std::move(arrays), fill), has_fills};
  }
  entries.sort_on(entries.column_count());
  const Layout lists(shape, Format());
  GroupedFold grouped(entries, items_at(tensor.shape(), placing), fold, fill);
  return {build_sorted(grouped.run(), lists, lists, fill), grouped.gave_fill()};
}

}  // namespace fibril::cpu
