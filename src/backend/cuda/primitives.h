// The collective steps, from Thrust and CUB. All are on integers, whose results no order can
// change.
#pragma once

#include <fibril/array.h>

#include <cstdint>

namespace fibril::cuda {

/// The positions of the bytes that are not zero.
Array list_flags(const Array& flags);

/// In place, on int32 or int64: each element becomes the sum, or the maximum, up to and with it.
void running_sum(const Array& numbers);
void running_max(const Array& numbers);

/// Of int64, none of which is negative.
std::int64_t maximum(const Array& numbers);

struct Pairs {
  Array keys;
  Array payload;
};

/// A copy, sorted stably on bits [lowest_bit, end_bit) of the keys. The elements of both arrays
/// have 4 or 8 bytes.
Pairs sort_pairs(const Pairs& pairs, int lowest_bit, int end_bit);

}  // namespace fibril::cuda
