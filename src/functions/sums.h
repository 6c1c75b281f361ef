// The order in which terms are summed. It depends on their number alone, so a sum has the same bits
// on any number of threads and on any device that follows it.
//
//   1. Terms are taken in storage order, and cut into chunks of a fixed size.
//   2. Each chunk is summed by `sum_of`.
//   3. The chunks' totals are added in order.
//
// Where the terms of many sums are interleaved, as in a scatter, step 2 adds them one by one.
#pragma once

#include <array>
#include <cstdint>

namespace fibril {

/// term(begin) + ... + term(end - 1). From 16 terms on they are dealt round four totals, so that an
/// addition need not wait for the one before it.
template <class Total, class Term>
constexpr Total sum_of(std::int64_t begin, std::int64_t end, Term term) {
  Total total{};
  if (end - begin >= 16) {
    std::array<Total, 4> lanes{};
    for (; begin + 4 <= end; begin += 4) {
      for (int lane = 0; lane < 4; ++lane) lanes[lane] += term(begin + lane);
    }
    total = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  }
#pragma GCC unroll 1
  for (; begin < end; ++begin) total += term(begin);
  return total;
}

template <class T>
constexpr T sum_of_values(const T* values, std::int64_t count) {
  return sum_of<T>(0, count, [=](std::int64_t i) { return values[i]; });
}

}  // namespace fibril
