// Copying fibers, parts of fibers and single entries. The sources are tables, and the cost follows
// the fibers and the entries of the result.
#pragma once

#include <span>

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// New fiber k has the entries of fiber chosen[k] whose coordinates lie in `window`, with those
/// coordinates counted from the window's start. `chosen` is int64. Each fiber also takes a binary
/// search for each end of the window that cuts it.
Fibers gather(const Fibers& source, const Array& chosen, Range window);

/// Like the `gather` above, but for a range of fibers.
Fibers gather(const Fibers& source, Range chosen, Range window);

/// The band of a matrix: fiber f keeps its coordinates from f + least to f + most, inclusive. Each
/// fiber takes two binary searches.
Fibers band(const Fibers& source, std::int64_t least, std::int64_t most);

/// One fiber, whose coordinate k has values[slots[k]] unless that slot is negative. O(slots).
Fibers fiber_of_slots(const Array& values, const Array& slots);

/// One fiber, whose coordinate k has the entry at inner[k] of fiber chosen[k], if that entry is
/// stored. Both arrays are int64. Each k takes a binary search in its fiber.
Fibers find(const Fibers& source, const Array& chosen, const Array& inner);

/// Like `find`, for the `length` cells (fiber + k, inner + k).
Fibers find_diagonal(const Fibers& source, std::int64_t fiber, std::int64_t inner,
                     std::int64_t length);

/// Concatenates the sources across their fibers. Each source is cut into `groups` equal runs of
/// fibers. The result has the first run of each source, then the second of each, and so on.
Fibers join_fibers(std::span<const Fibers> sources, std::int64_t groups);

/// Concatenates the sources along their fibers: result fiber f is fiber f of each source, end to
/// end. O(fibers * sources + entries).
Fibers join_within_fibers(std::span<const Fibers> sources);

/// The pattern of the Kronecker product of two matrices, whose values must have the same width. The
/// fibers hold each entry's factor from `b`, and the array holds its factor from `a`.
std::pair<Fibers, Array> kronecker(const Fibers& a, const Fibers& b);

}  // namespace fibril::fibers
