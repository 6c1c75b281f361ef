// Turning the rows of a matrix into its columns, by one counting pass.
#pragma once

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Whether `transpose` would write to few enough places at a time to stay in cache. If not, the
/// layout pipeline's partitioning sort is faster.
bool transposes_in_cache(const Array& inner);

/// The transpose of a matrix, as a table. The source must be a table with 32-bit indices.
/// O(fibers + extent + entries).
Fibers transpose(const Fibers& source);

}  // namespace fibril::fibers
