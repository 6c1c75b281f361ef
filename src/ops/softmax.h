// Softmax and its derivative on a caller's arrays. Each array has a float32 or a float64 for each
// of the pattern's entries, in storage order. A fiber here runs along `axis`, whatever the format.
#pragma once

#include "core/tensor.h"

namespace fibril {

void softmax_into(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);

/// Gives each entry the sum of its fiber.
void fiber_totals_into(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);

}  // namespace fibril
