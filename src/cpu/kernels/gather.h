// Copying fibers, parts of fibers and single entries. The sources are tables, and the cost follows
// the fibers and the entries of the result.
#pragma once

#include <span>

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// New fibers, one for each of `chosen`, which are int64. Each has the entries whose coordinates
/// lie in `window`, counted from its start.
Fibers gather(const Fibers& source, const Array& chosen, Range window);

/// The same for a run of fibers.
Fibers gather(const Fibers& source, Range chosen, Range window);

/// Fiber f of a matrix keeps the coordinates from f + least to f + most.
Fibers band(const Fibers& source, std::int64_t least, std::int64_t most);

/// One fiber, whose coordinate k has values[slots[k]] unless that slot is negative.
Fibers fiber_of_slots(const Array& values, const Array& slots);

/// One fiber, whose coordinate k has the entry at inner[k] of fiber chosen[k]. Both are int64.
Fibers find(const Fibers& source, const Array& chosen, const Array& inner);

/// The same for the cells (fiber + k, inner + k).
Fibers find_diagonal(const Fibers& source, std::int64_t fiber, std::int64_t inner,
                     std::int64_t length);

/// Each source is cut into `groups` equal runs of fibers, and the sources take turns to give one.
Fibers join_fibers(std::span<const Fibers> sources, std::int64_t groups);

/// Fiber f of the result is fiber f of each source, end to end.
Fibers join_within_fibers(std::span<const Fibers> sources);

/// The pattern of the Kronecker product of two matrices, with the values of `b`, and beside it
/// those of `a`.
std::pair<Fibers, Array> kronecker(const Fibers& a, const Fibers& b);

}  // namespace fibril::fibers
