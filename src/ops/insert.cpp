// Inserting and deleting slices.
#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/moves.h>

#include <algorithm>
#include <numeric>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/move.h"

namespace fibril {
namespace {

/// The slices of an axis that a caller has named, in ascending order. A `Slice` is kept as a range,
/// and is never expanded into a list.
class NamedSlices {
 public:
  /// Indices may be as high as `last`. With `are_distinct`, a repeated index counts once.
  NamedSlices(const Index& given, std::int64_t extent, std::int64_t last, bool are_distinct) {
    if (const auto* slice = std::get_if<Slice>(&given)) {
      Region region({extent});
      region.slice(0, *slice);
      window_ = region.windows[0];
      is_reversed_ = region.runs_backwards(0);
      return;
    }
    const auto* one = std::get_if<std::int64_t>(&given);
    const std::vector<std::int64_t> indices = from_the_front(
        one != nullptr ? ArrayView(Dtype::int64, one, 1) : std::get<ArrayView>(given), extent,
        last);
    std::vector<std::int64_t> order(indices.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t k) { return indices[k]; });
    ranks_.resize(indices.size());
    for (const std::int64_t k : order) {
      if (!are_distinct || sorted_.empty() || sorted_.back() != indices[k])
        sorted_.push_back(indices[k]);
      ranks_[k] = std::ssize(sorted_) - 1;
    }
  }

  std::int64_t count() const { return window_ ? window_->count : std::ssize(sorted_); }

  std::int64_t operator[](std::int64_t rank) const {
    return window_ ? window_->first + (rank * window_->step) : sorted_[rank];
  }

  /// The position in ascending order of the k-th slice that the caller named.
  std::int64_t rank_of(std::int64_t k) const {
    if (!window_) return ranks_[k];
    return is_reversed_ ? count() - 1 - k : k;
  }

  std::int64_t count_up_to(std::int64_t slice) const {
    if (!window_) return std::ranges::upper_bound(sorted_, slice) - sorted_.begin();
    return slice < window_->first
               ? 0
               : std::min(((slice - window_->first) / window_->step) + 1, count());
  }

 private:
  static std::vector<std::int64_t> from_the_front(ArrayView given, std::int64_t extent,
                                                  std::int64_t last) {
    if (given.size() > 0 && is_inexact(given.dtype())) {
      throw OutOfRange("indices must be integers, not ", given.dtype());
    }
    const Array wide = given.dtype() == Dtype::bool_
                           ? backend::where_true(backend::cast_array(given, Dtype::bool_))
                           : backend::cast_array(given, Dtype::int64);
    const std::int64_t least = is_unsigned(given.dtype()) ? 0 : -extent;
    std::vector<std::int64_t> indices;
    for (const std::int64_t index : wide.as<std::int64_t>()) {
      if (index < least || index > last) {
        throw OutOfRange("indices must be integers from ", -extent, " to ", last, ", not ", index);
      }
      indices.push_back(index < 0 ? index + extent : index);
    }
    return indices;
  }

  std::optional<Window> window_;
  bool is_reversed_ = false;
  std::vector<std::int64_t> sorted_;
  std::vector<std::int64_t> ranks_;
};

Range only_slice(std::int64_t slice) { return {slice, slice + 1}; }

}  // namespace

Tensor delete_(const Tensor& tensor, const Index& slices, int axis) {
  return as_operation("delete", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    const std::int64_t extent = tensor.shape()[axis];
    const auto* array = std::get_if<ArrayView>(&slices);
    if (array != nullptr && array->dtype() == Dtype::bool_ && array->size() != extent) {
      throw InvalidArgument("a mask needs ", extent, " cells, not ", array->size());
    }
    const NamedSlices gone(slices, extent, extent - 1, true);
    return send_slices(tensor, axis, extent - gone.count(), [&](std::int64_t old) {
      const std::int64_t before = gone.count_up_to(old);
      return before > 0 && gone[before - 1] == old ? Range() : only_slice(old - before);
    });
  });
}

Tensor insert(const Tensor& tensor, const Index& before, const Tensor& values, int axis) {
  return as_operation("insert", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    const std::int64_t extent = tensor.shape()[axis];
    const NamedSlices places(before, extent, extent, false);
    // As in NumPy, any number of slices can be inserted at one position. If the position is a plain
    // integer, the slices lie along axis 0 of `values`.
    Tensor slices = with_rank(astype(values, tensor.dtype()), tensor.ndim());
    if (std::holds_alternative<std::int64_t>(before)) slices = moveaxis(slices, 0, axis);
    const bool are_together = places.count() == 1;
    const std::int64_t count = are_together ? slices.shape()[axis] : places.count();

    const Tensor both =
        concatenate({tensor, broadcast_to(slices, with_extent(tensor.shape(), axis, count))}, axis);
    return send_slices(both, axis, both.shape()[axis], [&](std::int64_t old) {
      if (old < extent)
        return only_slice(old + (places.count_up_to(old) * (are_together ? count : 1)));
      if (are_together) return only_slice(places[0] + (old - extent));
      const std::int64_t rank = places.rank_of(old - extent);
      return only_slice(places[rank] + rank);
    });
  });
}

}  // namespace fibril
