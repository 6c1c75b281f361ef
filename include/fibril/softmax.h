// The softmax of the stored entries.
#pragma once

#include <fibril/tensor.h>

#pragma GCC visibility push(default)
namespace fibril {

/// exp(x) / sum(exp(x)), over the entries that differ only in their coordinate on `axis`. The
/// result has the tensor's entries and format, and a fill of zero. Integers and booleans give
/// float64. A fill that some cell holds must be 0, NaN or -inf.
Tensor softmax(const Tensor& tensor, int axis);

}  // namespace fibril
#pragma GCC visibility pop
