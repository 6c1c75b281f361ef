// Random entries. Each is a pure function of the seed and its index, so the results do not depend
// on the number of threads.
#pragma once

#include <fibril/array.h>

#include <cstdint>

namespace fibril::cpu {

/// `count` distinct integers below `limit`, as int64, in no order.
Array random_distinct(std::uint64_t seed, std::int64_t limit, std::int64_t count);

/// `count` independent integers below `limit`, as int64.
Array random_integers(std::uint64_t seed, std::int64_t limit, std::int64_t count);

/// `count` values, none of them zero.
Array random_values(std::uint64_t seed, Dtype dtype, std::int64_t count);

/// An unrelated seed for each `stream`.
std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t stream);

}  // namespace fibril::cpu
