// Unsigned integers wide enough to count the cells, or the bytes, of any shape.
#pragma once

#include <fibril/shape.h>

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/dtype.h"
#include "core/scaled.h"

namespace fibril {

class Natural {
 public:
  constexpr Natural(std::uint64_t value = 0) { multiply_add(0, value); }

  static constexpr Natural product(std::span<const std::int64_t> extents) {
    Natural result = 1;
    for (const std::int64_t extent : extents) result *= extent;
    return result;
  }

  constexpr void multiply_add(std::uint64_t factor, std::uint64_t addend) {
    if (factor == 0) size_ = 0;
    std::uint64_t carry = addend;
    for (int i = 0; i < size_; ++i) {
      const UInt128 wide = (UInt128{limbs_[i]} * factor) + carry;
      limbs_[i] = static_cast<std::uint64_t>(wide);
      carry = static_cast<std::uint64_t>(wide >> 64);
    }
    if (carry != 0) limbs_[size_++] = carry;
  }

  /// Divides in place, and returns the remainder.
  constexpr std::uint64_t divide(std::uint64_t divisor) {
    std::uint64_t remainder = 0;
    for (int i = size_ - 1; i >= 0; --i) {
      const std::uint64_t low = limbs_[i];
      limbs_[i] = static_cast<std::uint64_t>(((UInt128{remainder} << 64) | low) / divisor);
      remainder = low - (limbs_[i] * divisor);
    }
    if (size_ > 0 && limbs_[size_ - 1] == 0) --size_;
    return remainder;
  }

  constexpr Natural& operator*=(std::uint64_t factor) {
    multiply_add(factor, 0);
    return *this;
  }

  friend constexpr Natural operator*(Natural a, std::uint64_t b) { return a *= b; }
  Natural& operator+=(const Natural& other);
  /// The result must not be negative.
  Natural& operator-=(const Natural& less);
  friend Natural operator-(Natural a, const Natural& b) { return a -= b; }

  constexpr int bit_width() const {
    return size_ == 0 ? 0 : (64 * size_) - std::countl_zero(limbs_[size_ - 1]);
  }

  constexpr std::uint64_t low_word() const { return size_ == 0 ? 0 : limbs_[0]; }

  constexpr std::optional<std::int64_t> to_int64() const {
    if (bit_width() > 63) return std::nullopt;
    return static_cast<std::int64_t>(low_word());
  }

  /// The number rounded to floating point, with an exponent that may exceed a double's range.
  constexpr Scaled<double> rounded() const {
    if (size_ <= 1) return {static_cast<double>(low_word())};
    const UInt128 top = (UInt128{limbs_[size_ - 1]} << 64) | limbs_[size_ - 2];
    return {static_cast<double>(top), 64.0 * (size_ - 2)};
  }

  std::string to_string() const;

  friend constexpr std::strong_ordering operator<=>(const Natural& a, const Natural& b) {
    if (a.size_ != b.size_) return a.size_ <=> b.size_;
    for (int i = a.size_ - 1; i >= 0; --i) {
      if (a.limbs_[i] != b.limbs_[i]) return a.limbs_[i] <=> b.limbs_[i];
    }
    return std::strong_ordering::equal;
  }

  friend constexpr bool operator==(const Natural& a, const Natural& b) {
    return std::is_eq(a <=> b);
  }

 private:
  // An extent rounded up to whole blocks fits one limb. Two more leave room for sizes in bytes.
  std::array<std::uint64_t, max_rank + 2> limbs_{};
  int size_ = 0;
};

}  // namespace fibril
