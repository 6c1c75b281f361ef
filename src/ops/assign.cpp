// Assigning to a region: the region's entries are removed, and the value's entries are inserted.
// Neither step lists the region's cells.
#include <fibril/create.h>
#include <fibril/join.h>
#include <fibril/reduce.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/key.h"
#include "ops/majority.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

/// Keeps only the last pick of each cell, and returns the old indices of the picks that it kept.
Array keep_last_repeats(Picks& picks, const Shape& source) {
  const Tensor last =
      from_coords({picks.arrays.begin(), picks.arrays.end()}, backend::iota(picks.count),
                  items_at(source, picks.axes), {.duplicates = Duplicates::last});
  picks.arrays = backend::pick(picks.arrays, last.data());
  picks.count = last.nnz();
  return last.data();
}

Tensor false_cells(const Tensor& mask) { return asformat(mask, Format(), {.prune = true}); }

class Assignment {
 public:
  Assignment(const Tensor& tensor, const Key& key, const Tensor& value)
      : tensor_(tensor),
        key_(key),
        value_(astype(value, tensor.dtype())),
        region_(key.region),
        survivors_(drop_repeats()),
        kept_(backend::erase(tensor, region_)) {}

  Tensor run() const {
    const Scalar fill = chosen_fill();
    Tensor base = backend::same_value(fill, tensor_.fill_value()) ? kept_ : kept_under(fill);
    const Shape own = key_.shape_of_value(value_.shape());
    Tensor fresh = relayout_pruned_if(true, refill(value_, fill), {own, Format()});
    if (fresh.nnz() == 0) return base;
    fresh = reshape(broadcast_to(fresh, key_.shape), items_at(key_.split, key_.order));
    fresh = relayout(transpose(fresh, inverse(key_.order)), {key_.region.shape(), Format()});
    const Layout lists = layout_of(base).as_lists();
    return backend::overlay(base, backend::place_in_region(without_repeats(fresh), region_, lists));
  }

 private:
  /// Drops repeated picks. Returns the indices of the remaining picks in each list.
  std::vector<Array> drop_repeats() {
    std::vector<Array> survivors;
    for (Picks& picks : region_.picks) {
      survivors.push_back(picks.mask ? Array() : keep_last_repeats(picks, tensor_.shape()));
    }
    return survivors;
  }

  Tensor without_repeats(Tensor in_region) const {
    for (std::size_t k = 0; k < survivors_.size(); ++k) {
      if (survivors_[k]) in_region = take(in_region, survivors_[k], region_.picks[k].axes[0]);
    }
    return in_region;
  }

  /// The number of cells in the region. A mask may pick more cells than an int64 extent can count.
  Natural region_cells() const {
    Shape extents = region_.shape();
    Natural cells = 1;
    for (const Picks& picks : region_.picks) {
      if (!picks.mask) continue;
      cells = Natural::product(picks.mask->shape()) - false_cells(*picks.mask).nnz();
      extents[picks.axes[0]] = 1;
    }
    for (const std::int64_t extent : extents) cells *= extent;
    return cells;
  }

  /// Whether the index lists each of the region's cells. Such cells become entries, as in
  /// `from_coords`, and do not change the fill.
  bool lists_its_cells(const Natural& cells) const {
    const auto lists_all = [&](const Picks& picks) { return Natural(picks.count) == cells; };
    const auto is_mask = [](const Picks& picks) { return picks.mask.has_value(); };
    if (key_.has_slices || std::ranges::any_of(region_.picks, is_mask)) return false;
    return region_.picks.empty() || std::ranges::any_of(region_.picks, lists_all);
  }

  /// The value that most of the tensor's unstored cells end up with.
  Scalar chosen_fill() const {
    const Scalar& old = tensor_.fill_value();
    const Natural cells = region_cells();
    const Natural unstored = Natural::product(tensor_.shape()) - tensor_.nnz();
    const Natural inside = cells - (tensor_.nnz() - kept_.nnz());
    const bool stays_zero = backend::is_zero(old) && backend::is_zero(value_.fill_value()) &&
                            !stores_every_cell(value_);
    if (stays_zero || lists_its_cells(cells) || inside == Natural(0) || inside * 2 < unstored) {
      return old;
    }
    Votes votes;
    votes.add(old, unstored - inside);
    if (cell_count(value_.shape()) == 1) {
      votes.add(at(value_, Shape(value_.ndim())), inside);
    } else {
      add_votes_of_value(inside, votes);
    }
    return votes.is_empty() ? old : votes.majority().value_or(zero_of(old.dtype()));
  }

  void add_votes_of_value(const Natural& unstored, Votes& votes) const {
    const Shape shape = region_.shape();
    const Tensor value = without_repeats(value_in_region(value_, key_));
    const Tensor replaced = pattern(backend::select(tensor_, region_, {shape, Format()}));
    const Tensor counts = count_nonzero(replaced, {broadcast_axes(shape, value.shape()), true});
    const Array stored = backend::values_at(counts, value);
    const Natural repeats = repeats_in(shape, value.shape());
    const Natural under_entries = (repeats * value.nnz()) - backend::total_of(stored);
    votes.add(value.fill_value(), unstored - under_entries);
    // As in an element-wise function, the entries of a sparse operand of full shape stay entries.
    if (repeats > Natural(1) || stores_every_cell(value_)) votes.add(value.data(), repeats, stored);
  }

  /// The part of the tensor outside the region, with a new fill. The old fill becomes an entry at
  /// each unstored cell that lies outside some axis's window or some list of picks.
  Tensor kept_under(const Scalar& fill) const {
    const Layout lists = layout_of(kept_).as_lists();
    Tensor result = with_fill(kept_, fill);
    const auto store = [&](const Axes& axes, const std::vector<Array>& columns) {
      if (columns[0].size() == 0) return;
      Shape shape(tensor_.ndim(), 1);
      std::vector<Array> all(shape.size(), Buffer::zeroed(Dtype::int32, columns[0].size()).array());
      for (std::size_t k = 0; k < axes.size(); ++k) {
        shape[axes[k]] = tensor_.shape()[axes[k]];
        all[axes[k]] = columns[k];
      }
      const Array values = backend::filled_buffer(tensor_.fill_value(), all[0].size()).array();
      const Tensor outside = backend::from_columns(all, values, {shape, Format()}, fill);
      result = backend::overlay(relayout(broadcast_to(outside, tensor_.shape()), lists), result);
    };
    for (int axis = 0; axis < tensor_.ndim(); ++axis) {
      for (const Array& some : outside_window(axis)) store({axis}, {some});
    }
    for (const Picks& picks : region_.picks) store(picks.axes, outside_picks(picks));
    return result;
  }

  std::vector<Array> outside_window(int axis) const {
    const auto [first, step, count] = region_.windows[axis];
    const std::int64_t extent = tensor_.shape()[axis];
    require_room(extent - count, 16, "storing the old fill outside the index");
    if (step > 1) return {backend::all_but(backend::progression(first, step, count), extent)};
    return {backend::iota(first), backend::iota(extent - first - count, first + count)};
  }

  std::vector<Array> outside_picks(const Picks& picks) const {
    if (picks.mask) return false_cells(*picks.mask).coords();
    const Shape extents = items_at(tensor_.shape(), picks.axes);
    require_memory(Natural::product(extents) * 16, "storing the old fill outside the index");
    const Array inside = backend::ravel(picks.arrays, extents);
    return backend::unravel(backend::all_but(inside, merged_extent(extents)), extents);
  }

  const Tensor& tensor_;
  const Key& key_;
  Tensor value_;
  Region region_;  // The key's region, without repeated picks.
  std::vector<Array> survivors_;
  Tensor kept_;  // The entries outside the region.
};

}  // namespace

Tensor set(const Tensor& tensor, const Key& key, const Tensor& value) {
  const Layout target = kept_layout({&tensor, 1}, tensor.shape());
  key.shape_of_value(value.shape());
  if (cell_count(key.shape) == 0) return relayout(tensor, target);
  return relayout(Assignment(tensor, key, value).run(), target);
}

}  // namespace fibril
