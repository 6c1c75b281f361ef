// Cutting and shifting along axes.
#pragma once

#include <fibril/indexing.h>

#include "core/parallel.h"

namespace fibril {

Tensor slice_along(const Tensor& tensor, int axis, const Slice& slice);

/// As COO, the tensor with each slice of an axis sent to a range of the slices of a new extent. The
/// range may be empty, and no two may overlap.
Tensor send_slices(const Tensor& tensor, int axis, std::int64_t extent,
                   FunctionRef<Range(std::int64_t)> destinations);

/// The memory that it takes to list one entry, and to store it in a new tensor.
int bytes_to_move(const Tensor& tensor);

/// `roll` through all cells, by a shift that is given as the cell that the first one moves to.
Tensor roll_cells(const Tensor& tensor, const Shape& first_cell);

}  // namespace fibril
