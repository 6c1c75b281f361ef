// The element types that a tensor can hold.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#pragma GCC visibility push(default)
namespace fibril {

/// NumPy's types of these names, and bfloat16.
enum class Dtype : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

namespace detail {
inline constexpr std::array itemsizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
}

/// Bytes per element.
constexpr int itemsize(Dtype dtype) {
  return detail::itemsizes.at(static_cast<std::size_t>(dtype));
}

/// NumPy's name for the dtype, such as "float32".
std::string_view to_string(Dtype dtype);

/// A 16-bit float with `Fraction` fraction bits. The type is for storage only: convert to `float`
/// to compute.
template <int Fraction>
class ShortFloat {
 public:
  ShortFloat() = default;

  /// Rounds once, to nearest even.
  explicit constexpr ShortFloat(double value) : bits_(encode(value)) {}

  explicit constexpr operator float() const {
    constexpr int widen = 23 - Fraction;
    const std::uint32_t magnitude = bits_ & 0x7FFFU;
    std::uint32_t wide = (magnitude << widen) + (std::uint32_t{127 - bias} << 23);
    if (magnitude >= infinity) wide = (magnitude << widen) | 0x7F80'0000U;
    if constexpr (bias < 127) {
      // No step gives or takes a subnormal float, since the processor may be set to flush
      // subnormals to zero.
      constexpr float least = 1.0F / (1U << (bias - 1 + Fraction));
      const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * least);
      if (magnitude < 1U << Fraction) wide = subnormal;
    }
    return std::bit_cast<float>(wide | ((bits_ & 0x8000U) << 16));
  }

  friend constexpr bool operator==(ShortFloat a, ShortFloat b) {
    return static_cast<float>(a) == static_cast<float>(b);
  }

 private:
  static constexpr int bias = (1 << (14 - Fraction)) - 1;
  static constexpr unsigned infinity = (2U * bias + 1) << Fraction;

  static constexpr std::uint16_t encode(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto sign = static_cast<unsigned>(bits >> 48) & 0x8000U;
    const int exponent = std::max(static_cast<int>((bits >> 52) & 0x7FF) - 1023, 1 - bias);
    if (value != value) return static_cast<std::uint16_t>(sign | infinity | 1U << (Fraction - 1));
    if (exponent > bias) return static_cast<std::uint16_t>(sign | infinity);
    // Adding this power of two rounds away everything below our last place.
    const auto shifter = static_cast<std::uint64_t>(1023 + 52 + exponent - Fraction) << 52;
    const double rounded = (sign != 0 ? -value : value) + std::bit_cast<double>(shifter);
    const auto units = static_cast<unsigned>(std::bit_cast<std::uint64_t>(rounded) - shifter);
    const auto below = static_cast<unsigned>(exponent + bias - 1) << Fraction;
    return static_cast<std::uint16_t>(sign | (below + units));
  }

  std::uint16_t bits_;
};

/// `Float16` is IEEE half precision. `BFloat16` is the upper 16 bits of a float.
using Float16 = ShortFloat<10>;
using BFloat16 = ShortFloat<7>;

/// A C++ type that has a dtype.
template <class T>
concept Element =
    (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, Float16> || std::same_as<T, BFloat16> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

/// The dtype of a C++ type.
template <Element T>
inline constexpr Dtype dtype_of = [] {
  if constexpr (std::same_as<T, bool>) {
    return Dtype::bool_;
  } else if constexpr (std::integral<T>) {
    const Dtype smallest = std::is_signed_v<T> ? Dtype::int8 : Dtype::uint8;
    return static_cast<Dtype>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? Dtype::float32 : Dtype::float64;
  } else if constexpr (sizeof(T) == 2) {
    return std::same_as<T, Float16> ? Dtype::float16 : Dtype::bfloat16;
  } else {
    return sizeof(T) == 8 ? Dtype::complex64 : Dtype::complex128;
  }
}();

namespace detail {

/// Throws std::invalid_argument unless the two dtypes are the same.
void require_dtype(Dtype actual, Dtype requested);

}  // namespace detail
}  // namespace fibril
#pragma GCC visibility pop
