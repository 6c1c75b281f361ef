// Masks that are true nearly everywhere, such as `t < 2`. Their few false cells, the holes, stand
// for them: a true cell's place among the true ones is its position less the holes before it.
#pragma once

#include <vector>

#include "core/tensor.h"

namespace fibril {

/// The true cells under which the tensor stores something, in order. The mask lies on its `axes`.
std::vector<Array> stored_true_cells(const Tensor& mask, const Tensor& tensor, const Axes& axes);

/// The places of true cells among all the true ones, and back.
Array places_among_true(const Tensor& mask, const std::vector<Array>& cells);
std::vector<Array> true_cells_at(const Tensor& mask, const Array& places);

}  // namespace fibril
