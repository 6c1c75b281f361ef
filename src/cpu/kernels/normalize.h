// Dividing each fiber by its norm, in one pass.
#pragma once

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// The new values. They are float32 or float64, and the order is 1 or 2.
/// Nothing if the values are so large or so small that they must be scaled first.
std::optional<Array> normalize(const Fibers& source, int order);

}  // namespace fibril::fibers
