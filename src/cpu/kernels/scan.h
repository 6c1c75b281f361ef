// Running totals along runs. Between two entries only the fill is met, so the total there is one
// value, and the cost follows the result.
#pragma once

#include "core/tensor.h"
#include "functions/reduction.h"

namespace fibril::fibers {

/// The running sum, product, minimum or maximum along the last level, in the order of the tensor's
/// levels.
Tensor accumulate(const Tensor& tensor, Reduction reduction);

}  // namespace fibril::fibers
