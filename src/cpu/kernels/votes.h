// Counting the cells that hold each value, to find whether one of them has a majority.
#pragma once

#include <fibril/array.h>
#include <fibril/scalar.h>

#include <cstdint>

namespace fibril::cpu {

/// An upper bound on how often any one value occurs, counting NaN as equal to NaN. It is about a
/// third of the values if they seldom repeat. One pass, O(values).
std::int64_t most_copies(const Array& values);

// In the functions below, `stored` holds a count for each value. An absent array stands for zeros.

/// The only value that can have a majority, if values[i] has `repeats - stored[i]` votes. This is
/// Boyer and Moore's algorithm, with weights. O(values).
Scalar majority_candidate(const Array& values, std::int64_t repeats, const Array& stored);

/// The sum of stored[i] where values[i] equals `value`, counting NaN as equal to NaN. O(values).
std::int64_t total_where_equal(const Array& values, const Scalar& value, const Array& stored);

/// The sum of all the counts. O(values).
std::int64_t total_of(const Array& stored);

}  // namespace fibril::cpu
