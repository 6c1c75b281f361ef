// Running totals along fibers. The unstored cells between two entries all get the same total, so
// the cost follows the size of the result.
#pragma once

#include "core/tensor.h"
#include "functions/reduction.h"

namespace fibril::fibers {

/// The running sum, product, minimum or maximum along the last level, in the order of the tensor's
/// levels. Requires that combining the fill with itself gives the fill. O(fibers + entries of the
/// tensor and of the result).
Tensor accumulate(const Tensor& tensor, Reduction reduction);

}  // namespace fibril::fibers
