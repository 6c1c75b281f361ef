// Dropping entries, and giving them new coordinates within their fibers. Each kernel keeps the
// fibers themselves, and costs O(fibers + entries).
#pragma once

#include <fibril/scalar.h>

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// The entries that differ from `fill`.
Fibers prune(const Fibers& source, const Scalar& fill);

/// One fiber of the cells that differ from `fill`. O(cells).
Fibers fiber_of_cells(const Array& cells, const Scalar& fill);

/// The entries i for which flags[i] is 1. Every flag must be 0 or 1.
Fibers keep_flagged(const Fibers& source, const std::uint8_t* flags);

/// The entries i for which others[i] - inner[i] equals `offset`. Both arrays must be int32.
Fibers keep_at_offset(const Fibers& source, const Array& others, std::int64_t offset);

/// Coordinate k of the result is coordinate picks[k] of the source. The picks are int64, may
/// repeat, and are fewer than 2^31. The cost also includes the picks and the result's entries. On a
/// very long axis, each entry takes a binary search among the picks.
Fibers pick_inner(const Fibers& source, const Array& picks);

}  // namespace fibril::fibers
