// Conversions from a tensor's entries to its slots, which include the padding of blocks.
#pragma once

#include <fibril/tensor.h>

namespace fibril::cpu {

/// Expands one value for each entry into one value for each slot. Padding slots get `fill`.
Array spread_over_slots(const Tensor& tensor, const Array& values, const Scalar& fill);

/// The tensor with each entry's value replaced by its index in storage order, and a fill of -1.
Tensor numbered(const Tensor& tensor);

}  // namespace fibril::cpu
