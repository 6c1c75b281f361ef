// Counting scatter: one stable pass of a radix sort, out of cache and on all threads.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/layout/sort/lanes.h"

namespace fibril::cpu {

/// The bits of the key that pick an entry's bucket.
using Radix = KeyField;

/// Moves the entries of `keys` to `lanes`, from position `at` on, in order of their bucket. Returns
/// the start of each bucket, followed by the end of the last. The counting pass reads `digits`,
/// which need only agree with `keys` on the radix, and so may be cheaper to read. Throws if
/// `digits` and `keys` give different bucket sizes.
std::vector<std::int64_t> partition(const Entries& digits, const Entries& keys, Radix radix,
                                    const Lanes& lanes, std::int64_t at);

}  // namespace fibril::cpu
