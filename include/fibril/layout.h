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
/// CSF if the source is CSF of rank 2+.
Tensor reshape(const Tensor& tensor, const Shape& shape, const ReshapeOptions& options = {});

/// Runs of neighbouring axes that together list each axis once, in order: {{0, 1}, {2}}.
using AxisGroups = std::vector<Axes>;

/// Merges each group of the tensor's axes into one.
Tensor collapse_shape(const Tensor& tensor, const AxisGroups& groups,
                      const LayoutOptions& options = {});

/// Splits each axis into its group of `shape`'s axes. One extent per group may be -1.
Tensor expand_shape(const Tensor& tensor, const AxisGroups& groups, const Shape& shape,
                    const LayoutOptions& options = {});

/// Permutes the axes. Without a format, a view: the same levels, relabelled.
Tensor transpose(const Tensor& tensor, const Axes& axes, const LayoutOptions& options = {});

/// Reverses the axes.
Tensor transpose(const Tensor& tensor);

/// Views with two axes swapped, and with some axes in new places and the others in their order.
Tensor swapaxes(const Tensor& tensor, int first, int second);
Tensor moveaxis(const Tensor& tensor, const Axes& sources, const Axes& destinations);
inline Tensor moveaxis(const Tensor& tensor, std::integral auto source, int destination) {
  return moveaxis(tensor, Axes{static_cast<int>(source)}, Axes{destination});
}

/// All the cells, as a vector.
Tensor ravel(const Tensor& tensor, Order order = Order::row_major);

/// Drops some axes of extent 1, or else all such. The result is COO.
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

/// The matrix of `axis` by all the other axes, in order. COO by default.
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

/// Crops or grows each axis. Coordinates stay.
Tensor with_shape(const Tensor& tensor, const Shape& shape);

/// Casts the values and the fill, as NumPy's `astype` does.
Tensor astype(const Tensor& tensor, Dtype dtype);

struct WithValuesOptions {
  /// With false the values are borrowed: they must be contiguous, and must not change while any
  /// call reads them. A format that stores padding outside its shape copies them regardless.
  bool copy = true;

  /// Held for as long as borrowed values are in use. Without it, they must outlive that use.
  std::shared_ptr<const void> owner{};
};

/// One new value for each of `tensor.data()`. The fill is cast to their dtype.
Tensor with_values(const Tensor& tensor, ArrayView values, const WithValuesOptions& options = {});

/// The same entries, with `value` in the unstored cells.
Tensor with_fill(const Tensor& tensor, const Scalar& value);

/// The tensor in memory. Only one that depends on a mapped file has anything to copy.
Tensor copy(const Tensor& tensor);

/// What a layout change would do.
struct Plan {
  bool sorts = false;       ///< False if the entries stay in order.
  std::string description;  ///< For people: its wording may change.
};

/// The plan of `reshape`, and with the tensor's own shape that of `asformat`. It reads no entries.
Plan plan(const Tensor& tensor, const Shape& shape, const ReshapeOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
