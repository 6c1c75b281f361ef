// The order in which terms are summed. It depends on their number alone, so a sum has the same bits
// on any number of threads and on any device that follows it.
//
//   1. Terms are taken in storage order, and cut into chunks of a fixed size.
//   2. Each chunk is summed by `sum_of`, or if the terms are plain values by `sum_of_values`.
//   3. The chunks' totals are added in order.
//
// To deal terms is to hand them in turn to a few totals, like cards, and to add those at the end.
//
// Where many sums advance together, as in a scatter, a block or a row of more than 64 bytes, step 2
// adds the terms one by one. Dense rows at the entries of a mask are dealt as cpu/simd/dots.h says.
// The sums of a fused product, such as MTTKRP, are cut in step 1 as plan/summation.h says.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "core/any_device.h"

namespace fibril {

inline constexpr int fewest_dealt_terms = 16;
/// The widest row, in bytes, whose terms are dealt. Wider rows keep an adder busy without being
/// dealt.
inline constexpr int widest_dealt_row = 64;

/// Sums the terms from `begin` to `end`, where `add(total, i)` adds term i. From 16 terms on they
/// are dealt round four totals, so that an addition need not wait for the one before it.
template <class Total, class Add>
FIBRIL_KERNEL constexpr Total deal_terms(std::int64_t begin, std::int64_t end, Add add) {
  Total total{};
  if (end - begin >= fewest_dealt_terms) {
    Total second{};
    Total third{};
    Total fourth{};
    for (; begin + 4 <= end; begin += 4) {
      add(total, begin);
      add(second, begin + 1);
      add(third, begin + 2);
      add(fourth, begin + 3);
    }
    total += second;
    third += fourth;
    total += third;
  }
#pragma GCC unroll 1
  for (; begin < end; ++begin) add(total, begin);
  return total;
}

/// term(begin) + ... + term(end - 1), dealt.
template <class Total, class Term>
FIBRIL_KERNEL constexpr Total sum_of(std::int64_t begin, std::int64_t end, Term term) {
  return deal_terms<Total>(begin, end, [&](Total& total, std::int64_t i) { total += term(i); });
}

/// What a value adds to a total.
enum class Addend : std::uint8_t { value, one, magnitude, square };

template <class Total, Addend Kind, class T>
FIBRIL_KERNEL constexpr Total addend_of(T value) {
  const Total wide = value;
  if constexpr (Kind == Addend::one) return 1;
  if constexpr (Kind == Addend::magnitude) return std::abs(wide);
  if constexpr (Kind == Addend::square) return wide * wide;
  return wide;
}

/// Plain values cost less than products do, so 64 or more values are first dealt round 16 totals.
/// Complex values skip that step, because 16 complex totals would not fit in the registers.
template <class Total, Addend Kind = Addend::value, class T>
FIBRIL_KERNEL constexpr Total sum_of_values(const T* values, std::int64_t count) {
  Total total{};
  if (count >= 64 && sizeof(Total) <= sizeof(double)) {
    std::array<Total, 16> lanes{};
    for (; count >= 16; count -= 16, values += 16) {
      for (int lane = 0; lane < 16; ++lane) lanes[lane] += addend_of<Total, Kind>(values[lane]);
    }
    total = sum_of<Total>(0, 16, [&](std::int64_t lane) { return lanes[lane]; });
  }
  return total +
         sum_of<Total>(0, count, [=](std::int64_t i) { return addend_of<Total, Kind>(values[i]); });
}

/// Whether a sum of powers of magnitudes has surely lost nothing to overflow or underflow.
FIBRIL_KERNEL constexpr bool is_safe_total(double total) {
  return total > 0x1p-900 && total < 0x1p1000;
}

}  // namespace fibril
