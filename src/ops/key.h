// NumPy's indices, as a region of the source and a way to arrange it.
#pragma once

#include <fibril/stored.h>

#include <span>
#include <variant>

#include "plan/region.h"

namespace fibril {

struct NewAxis {};
struct Ellipsis {};

/// One item of an index. A `Tensor` item holds integer indices or a boolean mask. A caller's array
/// is passed as a tensor of dense levels.
using KeyItem = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Tensor>;

struct Key {
  /// With `picks_first`, the axes of the index arrays come first in the result, wherever the arrays
  /// stand among the items.
  Key(const Shape& source, std::span<const KeyItem> items, bool picks_first = false);

  /// Whether the result has the region's cells in the region's order.
  bool keeps_order() const;

  /// The shape of a value to assign, without any leading axes of extent 1 that the result lacks.
  /// Throws unless that shape broadcasts to the result's shape.
  Shape shape_of_value(Shape given) const;

  Region region;
  /// The region's shape, with each list of picks split into the axes that its arrays vary along,
  /// and without the axes that the index removes.
  Shape split;
  Axes order;   ///< The axis of `split` for each axis of the result, leaving out new axes.
  Shape shape;  ///< The result's shape.
  bool has_slices = false;  ///< Whether some axis is sliced, or left whole.
};

/// NumPy's `tensor[key]`. By default the result keeps the tensor's format if it keeps the rank.
Tensor get(const Tensor& tensor, const Key& key, const std::optional<Format>& format = {});

/// Rearranges a value to assign so that it has the region's axes. The result has a slice for each
/// pick, and may have extent 1, for broadcasting, on the other axes.
Tensor value_in_region(const Tensor& value, const Key& key);

/// The tensor with `value`, cast and broadcast, in the place of `get(tensor, key)`.
Tensor set(const Tensor& tensor, const Key& key, const Tensor& value);

/// Like `set`, but combines each cell with the value, once for each time that the key names it.
Tensor update(const Tensor& tensor, const Key& key, Update how, const Tensor& value);

}  // namespace fibril
