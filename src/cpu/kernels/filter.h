// Dropping entries, and giving them new coordinates within their fibers.
#pragma once

#include <optional>

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Without the entries that equal `fill`.
Fibers prune(const Fibers& source, const Scalar& fill);

/// One fiber of the cells that differ from `fill`.
Fibers fiber_of_cells(const Array& cells, const Scalar& fill);

/// The entries whose flags are 1. The others' are 0.
Fibers keep_flagged(const Fibers& source, const std::uint8_t* flags);

/// The entries whose element of `others` exceeds their coordinate by `offset`.
Fibers keep_at_offset(const Fibers& source, const Array& others, std::int64_t offset);

/// Coordinate k of the result is coordinate picks[k] of the source. The picks are int64, and may
/// repeat. Nothing if the entries are too many.
std::optional<Fibers> pick_inner(const Fibers& source, const Array& picks);

}  // namespace fibril::fibers
