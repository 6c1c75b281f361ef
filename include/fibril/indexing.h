// Reading and replacing parts of a tensor. Negative indices count from the end.
#pragma once

#include <fibril/layout.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// The value of one cell. The lookup searches the levels, and allocates nothing.
Scalar at(const Tensor& tensor, std::span<const std::int64_t> cell);
Scalar at(const Tensor& tensor, const std::vector<std::int64_t>& cell);
inline Scalar at(const Tensor& tensor, std::initializer_list<std::int64_t> cell) {
  return at(tensor, std::span(cell.begin(), cell.size()));
}

/// Selects part of a tensor, with one index for each of the leading axes. By default the result
/// keeps the tensor's format if it has the same rank.
Tensor index(const Tensor& tensor, const std::vector<Index>& indices,
             const LayoutOptions& options = {});

/// Like `index`, but each array makes an axis of its own, as with NumPy's `ix_`.
Tensor index_grid(const Tensor& tensor, const std::vector<Index>& indices,
                  const LayoutOptions& options = {});

/// The slices of one axis at these indices.
Tensor take(const Tensor& tensor, ArrayView indices, int axis);

/// Returns a tensor in which `value`, cast and broadcast, replaces the cells of `index(tensor,
/// indices)`. If index arrays name a cell twice, the last value wins. Assigning the fill removes an
/// entry, and all entries outside the selection stay. If a slice or a mask gives one value to most
/// unstored cells, that value becomes the fill.
Tensor assign(const Tensor& tensor, const std::vector<Index>& indices, const Tensor& value);

/// Like `assign`, but replaces the cells of `index_grid(tensor, indices)`.
Tensor assign_grid(const Tensor& tensor, const std::vector<Index>& indices, const Tensor& value);

/// Like `assign`, but replaces the cells where a mask over the leading axes is true, in row-major
/// order.
Tensor assign_where(const Tensor& tensor, const Tensor& mask, const Tensor& value);

/// From each fiber along an axis, the cells that the same fiber of `indices` names. The two tensors
/// must have the same rank, and their other axes broadcast.
Tensor take_along_axis(const Tensor& tensor, const Tensor& indices, int axis);

/// The coordinates of the cells that are not zero, row-major, as one int64 array for each axis.
std::vector<Array> nonzero(const Tensor& tensor);

/// The coordinates of the nonzero cells as one row-major array, with a row for each cell.
Array argwhere(const Tensor& tensor);

/// The flat, row-major positions of the nonzero cells.
Array flatnonzero(const Tensor& tensor);

}  // namespace fibril
#pragma GCC visibility pop
