// Dividing each fiber by its norm, in one pass.
#pragma once

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// The values, each divided by its fiber's norm of order 1 or 2. The values must be float32,
/// float64 or complex, and no fiber may be longer than a chunk. Returns nothing if the values are
/// so large or so small that they must be scaled first. O(fibers + entries).
std::optional<Array> normalize(const Fibers& source, int order);

}  // namespace fibril::fibers
