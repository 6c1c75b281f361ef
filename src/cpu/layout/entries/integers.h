// Checking a user's integers, of any dtype and stride, on their way to becoming indices.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <optional>

#include "core/parallel.h"

namespace fibril::cpu {

/// Copies a range of integers to indices of `width` bytes. Returns the position of the first
/// integer that is not in [0, limit), if any. If `to` is null, this only checks. A copy that passes
/// is in range even if another thread writes to `from`.
std::optional<std::int64_t> copy_checked(ArrayView from, Range range, std::uint64_t limit, void* to,
                                         int width);

/// A copy as int64, with negative indices counted from the end of an axis of that extent. Throws
/// OutOfRange for one that lies outside it.
Array wrap_indices(ArrayView indices, std::int64_t extent, int axis);

/// One more than the largest of the integers, and at least zero.
std::uint64_t upper_bound_of(ArrayView integers);

}  // namespace fibril::cpu
