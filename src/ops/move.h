// Cutting and shifting along axes.
#pragma once

#include <fibril/indexing.h>

#include "core/parallel.h"

namespace fibril {

Tensor slice_along(const Tensor& tensor, int axis, const Slice& slice);

/// Copies each slice i of `axis` to the slices `destinations(i)` of an axis of the new `extent`. A
/// range may be empty, and no two ranges may overlap. The result is COO.
Tensor send_slices(const Tensor& tensor, int axis, std::int64_t extent,
                   FunctionRef<Range(std::int64_t)> destinations);

/// The memory that it takes to list one entry, and to store it in a new tensor.
int bytes_to_move(const Tensor& tensor);

/// `roll` of the flattened tensor. The shift is given as the cell that the first cell moves to.
Tensor roll_cells(const Tensor& tensor, const Shape& first_cell);

}  // namespace fibril
