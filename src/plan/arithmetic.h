// Exact division by a fixed extent, at each width of flat index.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "core/dtype.h"
#include "core/natural.h"
#include "core/tuning.h"

namespace fibril {

/// The narrowest arithmetic that is exact for flat indices below `cells`. Doubles only pay where
/// something is divided.
inline Arithmetic arithmetic_for(const Natural& cells, bool divides) {
  const int bits = cells.bit_width();
  Arithmetic exact = Arithmetic::multiword;
  if (bits <= 128) exact = Arithmetic::word128;
  if (bits <= 64) exact = Arithmetic::word64;
  if (bits <= 50 && divides) exact = Arithmetic::reciprocal;
  if (bits <= 31) exact = Arithmetic::word32;
  return std::max(exact, tuning.narrowest_arithmetic);
}

/// The bits that the coordinates below `extent` need.
constexpr int bits_below(std::uint64_t extent) {
  return extent <= 1 ? 0 : 64 - std::countl_zero(extent - 1);
}

template <class Word>
class Divisor;

/// Exact below 2^31. With l = ceil(log2 d) and m = ceil(2^(31+l) / d), m d exceeds 2^(31+l) by
/// less than 2^l, so x m / 2^(31+l) exceeds x / d by less than 1 / d.
template <>
class Divisor<std::uint32_t> {
 public:
  explicit constexpr Divisor(std::uint64_t divisor)
      : shift_(31 + bits_below(divisor)),
        multiplier_(static_cast<std::uint32_t>((((1ULL << shift_) - 1) / divisor) + 1)) {}

  constexpr std::uint32_t quotient(std::uint32_t x) const {
    return static_cast<std::uint32_t>((std::uint64_t{x} * multiplier_) >> shift_);
  }

 private:
  int shift_;
  std::uint32_t multiplier_;
};

/// Exact below 2^50. (x + 1/2) / d lies at least 1 / (2 d) from any integer, and two roundings move
/// it by less than 2^-51 of itself, which is below 2^50 / d.
template <>
class Divisor<double> {
 public:
  explicit constexpr Divisor(std::uint64_t divisor)
      : reciprocal_(1.0 / static_cast<double>(divisor)) {}

  double quotient(double x) const { return std::floor((x + 0.5) * reciprocal_); }

 private:
  double reciprocal_;
};

/// Exact for every x: Granlund and Montgomery's division by a 65-bit multiplier.
template <>
class Divisor<std::uint64_t> {
 public:
  explicit constexpr Divisor(std::uint64_t divisor)
      : first_shift_(std::min(bits_below(divisor), 1)),
        second_shift_(bits_below(divisor) - first_shift_),
        multiplier_(static_cast<std::uint64_t>(
            ((((UInt128{1} << bits_below(divisor)) - divisor) << 64) / divisor) + 1)) {}

  constexpr std::uint64_t quotient(std::uint64_t x) const {
    const auto high = static_cast<std::uint64_t>((UInt128{x} * multiplier_) >> 64);
    return (high + ((x - high) >> first_shift_)) >> second_shift_;
  }

 private:
  int first_shift_;
  int second_shift_;
  std::uint64_t multiplier_;
};

template <>
class Divisor<UInt128> {
 public:
  explicit constexpr Divisor(std::uint64_t divisor) : divisor_(divisor) {}

  constexpr UInt128 quotient(UInt128 x) const { return x / divisor_; }

 private:
  std::uint64_t divisor_;
};

/// Converts between coordinates and flat indices. 32-bit indices must be below 2^31. An integer n
/// below 2^52 equals the low bits of the double n + 2^52. Converting that way vectorises, whereas
/// 64-bit conversion instructions do not.
template <class To, class From>
constexpr To convert_index(From value) {
  constexpr double offset = 0x1p52;
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (sizeof(To) == 4 || sizeof(From) == 4) {
    return static_cast<To>(static_cast<std::int32_t>(value));
  } else if constexpr (std::same_as<To, double>) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(offset) | value) - offset;
  } else if constexpr (std::same_as<From, double>) {
    return static_cast<To>(std::bit_cast<std::uint64_t>(value + offset) ^
                           std::bit_cast<std::uint64_t>(offset));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace fibril
