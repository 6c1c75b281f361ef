// Running totals along runs. Between two entries only the fill is met, so the total there is one
// value, and the cost follows the result.
#pragma once

#include "cpu/kernels/runs.h"
#include "functions/reduction.h"

namespace fibril::fibers {

/// As lists, of a sum, product, minimum or maximum along the last level.
Tensor accumulate(const Tensor& tensor, Reduction reduction);

}  // namespace fibril::fibers
