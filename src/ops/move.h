// Cutting and shifting along axes.
#pragma once

#include <fibril/indexing.h>

namespace fibril {

Tensor slice_along(const Tensor& tensor, int axis, const Slice& slice);

/// `roll` through all cells, by a shift that is given as the cell that the first one moves to.
Tensor roll_cells(const Tensor& tensor, const Shape& first_cell);

}  // namespace fibril
