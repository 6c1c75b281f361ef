// Turning the rows of a matrix into its columns, by one counting pass.
#pragma once

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Whether neighbouring entries mostly have nearby coordinates, as in a banded matrix.
bool is_local(const Array& inner);

/// Whether the pass would write to few enough places at a time to stay in cache. If not, the
/// stream's partitioning sort is faster.
bool transposes_in_cache(const Array& inner);

/// The source is a narrowed table. O(fibers + extent + entries).
Fibers transpose(const Fibers& source);

}  // namespace fibril::fibers
