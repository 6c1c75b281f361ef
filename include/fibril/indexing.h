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

/// What one cell holds. It searches the levels, and allocates nothing.
Scalar at(const Tensor& tensor, std::span<const std::int64_t> cell);
Scalar at(const Tensor& tensor, const std::vector<std::int64_t>& cell);
inline Scalar at(const Tensor& tensor, std::initializer_list<std::int64_t> cell) {
  return at(tensor, std::span(cell.begin(), cell.size()));
}

/// One index for each of the first few axes. By default the format stays if the rank does.
Tensor index(const Tensor& tensor, const std::vector<Index>& indices,
             const LayoutOptions& options = {});

/// The same, but each array makes an axis of its own, as with NumPy's `ix_`.
Tensor index_grid(const Tensor& tensor, const std::vector<Index>& indices,
                  const LayoutOptions& options = {});

/// The slices of one axis at these indices.
Tensor take(const Tensor& tensor, ArrayView indices, int axis);

/// The tensor with `value`, cast and broadcast, in the place of `index(tensor, indices)`. Where
/// arrays name a cell twice, the last wins. Assigning the fill removes an entry, and all entries
/// elsewhere stay. A value that a slice or a mask gives to most unstored cells becomes the fill.
Tensor assign(const Tensor& tensor, const std::vector<Index>& indices, const Tensor& value);

/// The same in the place of `index_grid(tensor, indices)`.
Tensor assign_grid(const Tensor& tensor, const std::vector<Index>& indices, const Tensor& value);

/// The same for the cells where a mask on the first axes is true, row-major.
Tensor assign_where(const Tensor& tensor, const Tensor& mask, const Tensor& value);

/// From each fiber along an axis, the cells that the same fiber of `indices` names. The two have
/// one rank, and their other axes broadcast.
Tensor take_along_axis(const Tensor& tensor, const Tensor& indices, int axis);

/// The coordinates of the cells that are not zero, row-major, as one int64 array for each axis.
std::vector<Array> nonzero(const Tensor& tensor);

/// The same coordinates as one row-major array, with a row for each cell.
Array argwhere(const Tensor& tensor);

/// The row-major positions of those cells.
Array flatnonzero(const Tensor& tensor);

}  // namespace fibril
#pragma GCC visibility pop
