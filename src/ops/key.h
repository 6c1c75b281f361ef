// NumPy's indices, as a region of the source and a way to arrange it.
#pragma once

#include <fibril/stored.h>

#include <span>
#include <variant>

#include "plan/region.h"

namespace fibril {

struct NewAxis {};
struct Ellipsis {};

/// A tensor holds integers, or is a mask. A caller's array is a tensor of dense levels.
using KeyItem = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Tensor>;

struct Key {
  /// With `picks_first`, the arrays' axes lead the result wherever the arrays stand.
  Key(const Shape& source, std::span<const KeyItem> items, bool picks_first = false);

  /// Whether the result has the region's cells in the region's order.
  bool keeps_order() const;

  /// The shape of a value to assign, without any leading axes of extent 1 that the result lacks.
  /// Throws unless it broadcasts to the result's.
  Shape shape_of_value(Shape given) const;

  Region region;
  /// The region's shape with each list of picks split into the axes that its arrays vary along,
  /// and without the axes that go.
  Shape split;
  Axes order;   ///< Which of those the result's axes are, leaving out its new ones.
  Shape shape;  ///< The result's.
};

/// By default the format stays if the rank does.
Tensor get(const Tensor& tensor, const Key& key, const std::optional<Format>& format = {});

/// A value to assign, with the region's axes. It has a slice for each pick, and may broadcast
/// along the other axes.
Tensor value_in_region(const Tensor& value, const Key& key);

/// The tensor with `value`, cast and broadcast, in the place of `get(tensor, key)`.
Tensor set(const Tensor& tensor, const Key& key, const Tensor& value);

/// The same, but each cell is combined with the value, as often as the key names it.
Tensor update(const Tensor& tensor, const Key& key, Update how, const Tensor& value);

}  // namespace fibril
