// Changing a tensor's layout. Every stored entry is kept unless a function says otherwise, and
// every buffer that does not change is shared with the source.
#pragma once

#include <fibril/tensor.h>

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

struct LayoutOptions {
  std::optional<Format> format{};
};

struct ReshapeOptions {
  Order order = Order::row_major;
  std::optional<Format> format{};
};

/// The same cells in another shape, of which one extent may be -1. The result is COO by default, or
/// CSF if the source is CSF of rank 2 or more.
Tensor reshape(const Tensor& tensor, const Shape& shape, const ReshapeOptions& options = {});

/// Runs of neighbouring axes that together list each axis once, in order: {{0, 1}, {2}}.
using AxisGroups = std::vector<Axes>;

/// Merges each group of the tensor's axes into one.
Tensor collapse_shape(const Tensor& tensor, const AxisGroups& groups,
                      const LayoutOptions& options = {});

/// Splits each axis into its group of `shape`'s axes. One extent per group may be -1.
Tensor expand_shape(const Tensor& tensor, const AxisGroups& groups, const Shape& shape,
                    const LayoutOptions& options = {});

/// Permutes the axes. Unless a format is given, the result is a view: it shares the tensor's levels
/// and only relabels their axes.
Tensor transpose(const Tensor& tensor, const Axes& axes, const LayoutOptions& options = {});

/// Reverses the axes.
Tensor transpose(const Tensor& tensor);

/// Both functions return views. `swapaxes` exchanges two axes. `moveaxis` moves some axes to new
/// places, and keeps the others in order.
Tensor swapaxes(const Tensor& tensor, int first, int second);
Tensor moveaxis(const Tensor& tensor, const Axes& sources, const Axes& destinations);
inline Tensor moveaxis(const Tensor& tensor, std::integral auto source, int destination) {
  return moveaxis(tensor, Axes{static_cast<int>(source)}, Axes{destination});
}

/// All the cells, as a vector.
Tensor ravel(const Tensor& tensor, Order order = Order::row_major);

/// Drops the given axes of extent 1, or by default every axis of extent 1. The result is COO.
Tensor squeeze(const Tensor& tensor);
Tensor squeeze(const Tensor& tensor, const Axes& axes);
inline Tensor squeeze(const Tensor& tensor, std::integral auto axis) {
  return squeeze(tensor, Axes{static_cast<int>(axis)});
}

/// Adds axes of extent 1, at these places in the result. The result is COO.
Tensor expand_dims(const Tensor& tensor, const Axes& axes);
inline Tensor expand_dims(const Tensor& tensor, std::integral auto axis) {
  return expand_dims(tensor, Axes{static_cast<int>(axis)});
}

/// A matrix whose rows are `axis`, and whose columns are all the other axes, flattened in order.
/// The result is COO by default.
Tensor unfold(const Tensor& tensor, int axis, const LayoutOptions& options = {});

/// The inverse of `unfold`.
Tensor fold(const Tensor& matrix, int axis, const Shape& shape, const LayoutOptions& options = {});

struct AsFormatOptions {
  bool prune = false;  ///< Drops the entries that equal the fill.
};

/// The same entries in another format.
Tensor asformat(const Tensor& tensor, const Format& format, const AsFormatOptions& options = {});

/// Drops the entries that equal the fill.
Tensor prune(const Tensor& tensor);

/// Crops or grows each axis. The remaining entries keep their coordinates.
Tensor with_shape(const Tensor& tensor, const Shape& shape);

/// Casts the values and the fill, as NumPy's `astype` does.
Tensor astype(const Tensor& tensor, Dtype dtype);

struct WithValuesOptions {
  /// If false, the values are borrowed. They must then be contiguous, and must not change while any
  /// call reads them. A format that stores padding outside its shape copies them regardless.
  bool copy = true;

  /// An object that is kept alive while borrowed values are in use. Without an owner, the caller
  /// must keep the values alive for that long.
  std::shared_ptr<const void> owner{};
};

/// The same pattern with new values, one for each element of `tensor.data()`. The fill is cast to
/// the dtype of the new values.
Tensor with_values(const Tensor& tensor, ArrayView values, const WithValuesOptions& options = {});

/// The same entries, with `value` in the unstored cells.
Tensor with_fill(const Tensor& tensor, const Scalar& value);

/// Copies a tensor that depends on a mapped file into memory. Any other tensor is returned as it
/// is.
Tensor copy(const Tensor& tensor);

/// What a layout change would do.
struct Plan {
  bool sorts = false;       ///< False if the entries stay in order.
  std::string description;  ///< Text for people to read. Its wording may change.
};

/// Describes what `reshape` would do, without reading any entries. Given the tensor's own shape, it
/// describes `asformat`.
Plan plan(const Tensor& tensor, const Shape& shape, const ReshapeOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
