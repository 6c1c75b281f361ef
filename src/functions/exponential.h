// exp(x) for x <= 0, in plain arithmetic, so that a loop over it vectorises and every processor
// gives the same bits.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

namespace fibril {

/// Computes exp(x) to about the precision of `T`, denormal results included. NaN stays NaN.
template <class T>
constexpr double exp_of_negative(double x) {
  constexpr double underflow = -760;
  x = x < underflow ? underflow : x;
  // x = k ln 2 + r. Adding this rounds to a whole number, which then stands in the lowest bits.
  constexpr double rounder = 0x1.8p52;
  const double rounded = (x * std::numbers::log2e) + rounder;
  const double k = rounded - rounder;
  // ln 2 comes in two parts, and the first is short enough that k times it is exact.
  constexpr double ln2_high = 0x1.62e42feep-1;  // NOLINT(modernize-use-std-numbers)
  constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  const double r = (x - (k * ln2_high)) - (k * ln2_low);

  constexpr int degree = sizeof(T) == 4 ? 8 : 13;
  double factorial = 1;
#pragma GCC unroll 16
  for (int n = 2; n <= degree; ++n) factorial *= n;
  double series = 0;
#pragma GCC unroll 16
  for (int n = degree; n >= 0; factorial /= n > 0 ? n : 1, --n)
    series = (series * r) + (1 / factorial);

  // 2^k may be denormal, so it is applied in two steps.
  constexpr std::uint64_t bias = 1023 + 100;
  return series * std::bit_cast<double>((std::bit_cast<std::uint64_t>(rounded) + bias) << 52) *
         0x1p-100;
}

}  // namespace fibril
