// Dropping entries, and giving them new coordinates within their fibers. Each kernel keeps the
// fibers themselves, and costs O(fibers + entries).
#pragma once

#include <fibril/scalar.h>

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// The entries that differ from `fill`.
Fibers prune(const Fibers& source, const Scalar& fill);

/// One fiber of the cells that differ from `fill`.
Fibers fiber_of_cells(const Array& cells, const Scalar& fill);

/// The entries whose flags are 1. The other flags are 0.
Fibers keep_flagged(const Fibers& source, const std::uint8_t* flags);

/// The entries whose element of `others` exceeds their coordinate by `offset`. Both are int32.
Fibers keep_at_offset(const Fibers& source, const Array& others, std::int64_t offset);

/// Coordinate k of the result is coordinate picks[k] of the source. The picks are int64, may
/// repeat, and are fewer than 2^31.
Fibers pick_inner(const Fibers& source, const Array& picks);

}  // namespace fibril::fibers
