#include "ops/key.h"

#include <fibril/join.h>
#include <fibril/layout.h>

#include <algorithm>
#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"

namespace fibril {
namespace {

/// A mask whose fill is true is not expanded into indices, since its few false cells describe it.
bool is_too_full_to_list(const Tensor& mask) {
  return mask.fill_value().as<bool>() && !stores_every_cell(mask);
}

/// The number of true cells of a mask whose fill is true, capped at the largest int64.
std::int64_t count_true(const Tensor& mask) {
  const Natural count =
      Natural::product(mask.shape()) - asformat(mask, Format(), {.prune = true}).nnz();
  return count.to_int64().value_or(std::numeric_limits<std::int64_t>::max());
}

bool is_mask(const Tensor& item) { return item.dtype() == Dtype::bool_; }

/// The number of the source's axes that an item stands for, an ellipsis aside.
int axes_named(const KeyItem& item) {
  if (const auto* array = std::get_if<Tensor>(&item)) return is_mask(*array) ? array->ndim() : 1;
  return std::holds_alternative<NewAxis>(item) || std::holds_alternative<Ellipsis>(item) ? 0 : 1;
}

/// One axis's indices, row-major in their own shape.
struct IndexArray {
  int axis;
  Array indices;
  Shape shape;
};

/// Index arrays that are linked by varying along the same axes of their broadcast shape. `dims`
/// lists the axes that they vary along. Taking one group at a time avoids listing every cell of a
/// grid.
struct Group {
  std::vector<const IndexArray*> arrays;
  Axes dims;
};

std::vector<Group> independent_groups(std::span<const IndexArray> arrays, int rank) {
  std::vector<Group> groups;
  for (const IndexArray& array : arrays) {
    Group group{.arrays = {&array}, .dims = {}};
    for (int dim = rank - static_cast<int>(array.shape.size()); const auto extent : array.shape) {
      if (extent != 1) group.dims.push_back(dim);
      ++dim;
    }
    std::erase_if(groups, [&](const Group& other) {
      if (std::ranges::find_first_of(other.dims, group.dims) == other.dims.end()) return false;
      group.arrays = joined(other.arrays, group.arrays);
      group.dims = other_axes(other_axes(joined(other.dims, group.dims), rank), rank);
      return true;
    });
    groups.push_back(std::move(group));
  }
  return groups;
}

class KeyParser {
 public:
  KeyParser(Key& key, std::span<const KeyItem> items) : key_(key), items_(items) {}

  void parse(bool picks_first) && {
    int unnamed = rank();
    for (const KeyItem& item : items_) unnamed -= axes_named(item);
    const auto ellipses = count_of<Ellipsis>();
    if (unnamed < 0 || ellipses > 1) {
      throw OutOfRange("there are too many indices for shape ", source());
    }
    // As in NumPy, the arrays' axes stay in place unless something stands between them.
    std::optional<std::size_t> place;
    bool follows_pick = false;
    for (const KeyItem& item : items_) {
      const bool picks =
          std::holds_alternative<Tensor>(item) || std::holds_alternative<std::int64_t>(item);
      if (picks && !follows_pick) place = place ? 0 : key_.shape.size();
      follows_pick = picks;
      add(item, unnamed);
    }
    if (ellipses == 0) add(Ellipsis{}, unnamed);
    arrange(picks_first ? 0 : place.value_or(0));
  }

 private:
  const Shape& source() const { return key_.region.source_shape; }
  int rank() const { return static_cast<int>(source().size()); }

  template <class Item>
  std::ptrdiff_t count_of() const {
    return std::ranges::count_if(items_,
                                 [](auto& one) { return std::holds_alternative<Item>(one); });
  }

  void add(const KeyItem& item, int unnamed) {
    if (const auto* number = std::get_if<std::int64_t>(&item)) {
      key_.region.fix(axis_++, *number);
    } else if (const auto* slice = std::get_if<Slice>(&item)) {
      key_.region.slice(axis_, *slice);
      add_window();
    } else if (const auto* array = std::get_if<Tensor>(&item)) {
      is_mask(*array) ? add_mask(*array) : add_integers(*array);
    } else if (std::holds_alternative<NewAxis>(item)) {
      key_.shape.push_back(1);
    } else {
      for (; unnamed > 0; --unnamed) add_window();
    }
  }

  void add_window() {
    key_.has_slices = true;
    places_[axis_] = static_cast<int>(key_.shape.size()) + 1;
    key_.shape.push_back(key_.region.windows[axis_++].count);
  }

  void add_integers(const Tensor& array) {
    const Array indices = backend::wrap_indices(row_major_cells(array), source()[axis_], axis_);
    arrays_.push_back({axis_++, indices, array.shape()});
    broadcast_with(array.shape());
  }

  void add_mask(const Tensor& mask) {
    // As in NumPy, an empty mask fits any axis, and selects nothing.
    const auto fits = [](std::int64_t own, std::int64_t extent) {
      return own == extent || own == 0;
    };
    if (!std::ranges::equal(mask.shape(), std::span(source()).subspan(axis_, mask.ndim()), fits)) {
      throw OutOfRange("a mask of shape ", mask.shape(), " does not fit ", source(), " at axis ",
                       axis_);
    }
    if (mask.ndim() == 0) return broadcast_with({at(mask, {}).as<bool>() ? 1 : 0});
    if (is_too_full_to_list(mask) && count_of<Tensor>() == 1) {
      Picks& picks = key_.region.picks.emplace_back(Picks{{}, count_true(mask), {}, mask});
      while (std::ssize(picks.axes) < mask.ndim()) picks.axes.push_back(axis_++);
      dims_.push_back({0});
      return broadcast_with({picks.count});
    }
    for (const Array& indices : nonzero(mask)) {
      arrays_.push_back({axis_++, indices, {indices.size()}});
    }
    broadcast_with(arrays_.back().shape);
  }

  void broadcast_with(const Shape& shape) {
    try {
      picked_ = picked_.empty() ? shape : broadcast_shapes(picked_, shape);
    } catch (const InvalidArgument& error) {
      throw OutOfRange("the arrays of an index must broadcast together, but ", error.reason());
    }
  }

  Picks picks_of(const Group& group) const {
    Shape shape(picked_.size(), 1);
    for (const int dim : group.dims) shape[dim] = picked_[dim];
    Picks picks{.axes = {}, .count = merged_extent(shape)};
    for (const IndexArray* array : group.arrays) {
      picks.axes.push_back(array->axis);
      picks.arrays.push_back(array->indices);
      if (array->indices.size() == picks.count) continue;
      const Tensor own = dense_tensor(array->indices, array->shape, std::int64_t{0});
      picks.arrays.back() = to_dense(broadcast_to(own, shape));
    }
    return picks;
  }

  /// Puts the arrays' common shape at `place` among the result's axes.
  void arrange(std::size_t place) {
    const int picked_rank = static_cast<int>(picked_.size());
    key_.shape.insert(key_.shape.begin() + static_cast<int>(place), picked_.begin(), picked_.end());
    check_rank(std::ssize(key_.shape));
    for (Group& group : independent_groups(arrays_, picked_rank)) {
      key_.region.picks.push_back(picks_of(group));
      dims_.push_back(std::move(group.dims));
    }
    Axes places;  // The result's axis for each axis of `key_.split`.
    for (int axis = 0; axis < rank(); ++axis) {
      if (const int own = places_[axis] - 1; own >= 0) {
        places.push_back(std::cmp_less(own, place) ? own : own + picked_rank);
      }
      for (std::size_t k = 0; k < dims_.size(); ++k) {
        if (key_.region.picks[k].axes[0] != axis) continue;
        for (const int dim : dims_[k]) places.push_back(static_cast<int>(place) + dim);
      }
    }
    key_.split = items_at(key_.shape, places);
    key_.order = all_axes(static_cast<int>(places.size()));
    std::ranges::sort(key_.order, {}, [&](int axis) { return places[axis]; });
  }

  Key& key_;
  std::span<const KeyItem> items_;
  int axis_ = 0;  // The next axis of the source to index.
  // For each sliced axis of the source, 1 + its place among the result's axes so far. Otherwise 0.
  std::array<int, max_rank> places_{};
  std::vector<IndexArray> arrays_;
  Shape picked_;            // The shape that the index arrays broadcast to.
  std::vector<Axes> dims_;  // For each list of picks, the axes of `picked_` that it varies along.
};

}  // namespace

Key::Key(const Shape& source, std::span<const KeyItem> items, bool picks_first) : region(source) {
  KeyParser(*this, items).parse(picks_first);
}

bool Key::keeps_order() const { return std::ranges::is_sorted(order); }

Shape Key::shape_of_value(Shape given) const {
  const auto extra = std::max<std::ptrdiff_t>(std::ssize(given) - std::ssize(shape), 0);
  if (std::count(given.begin(), given.begin() + extra, 1) == extra) {
    given.erase(given.begin(), given.begin() + extra);
  }
  if (broadcast_shapes(given, shape) != shape) {
    throw InvalidArgument("shape ", given, " does not broadcast to ", shape);
  }
  return given;
}

Tensor value_in_region(const Tensor& value, const Key& key) {
  const Shape own =
      with_rank(key.shape_of_value(value.shape()), static_cast<int>(key.shape.size()));
  // Apart from axes of extent 1, the result's axes are the axes of `key.split`, in `key.order`.
  Shape split(key.split.size(), 1);
  for (std::size_t at = 0; const int axis : key.order) {
    if (key.split[axis] == 1) continue;
    while (key.shape[at] == 1) ++at;
    split[axis] = own[at++];
  }
  const Tensor ordered = transpose(reshape(value, items_at(split, key.order)), inverse(key.order));

  Shape shape = key.region.shape();
  for (std::size_t axis = 0, at = 0; axis < shape.size(); ++axis) {
    const bool is_listed = std::ranges::any_of(key.region.picks, [&](const Picks& picks) {
      return std::cmp_equal(picks.axes[0], axis) && !picks.mask;
    });
    const std::int64_t extent = std::exchange(shape[axis], 1);
    for (std::int64_t covered = 1; covered < extent; covered *= key.split[at++]) {
      if (is_listed) split[at] = key.split[at];
      shape[axis] *= split[at];
    }
  }
  return reshape(broadcast_to(ordered, split), shape);
}

}  // namespace fibril
