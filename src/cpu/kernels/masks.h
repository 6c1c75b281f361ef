// Indexing by masks that are true nearly everywhere, such as `t < 2`. Only the few false cells,
// called holes, are listed. A true cell's place among the true cells is its row-major position
// minus the number of holes before it.
#pragma once

#include <vector>

#include "core/tensor.h"

namespace fibril {

/// The coordinates of the mask's true cells under which the tensor stores something, in order. The
/// mask covers the tensor's `axes`. Costs a lookup for each entry of the tensor, and a sort.
std::vector<Array> stored_true_cells(const Tensor& mask, const Tensor& tensor, const Axes& axes);

/// The place of each given true cell among all the true cells. Costs a listing of the holes, and a
/// binary search among them for each cell.
Array places_among_true(const Tensor& mask, const std::vector<Array>& cells);

/// The inverse of `places_among_true`, at the same cost.
std::vector<Array> true_cells_at(const Tensor& mask, const Array& places);

}  // namespace fibril
