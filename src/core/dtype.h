// From a run-time dtype to its C++ type, and the rules that elements follow.
#pragma once

#include <fibril/dtype.h>

#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

namespace fibril {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

template <class T>
concept Complex = requires(T value) { value.imag(); };

template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

constexpr bool is_integer(Dtype dtype) { return dtype >= Dtype::int8 && dtype <= Dtype::uint64; }
constexpr bool is_inexact(Dtype dtype) { return dtype >= Dtype::float16; }
constexpr bool is_complex(Dtype dtype) { return dtype >= Dtype::complex64; }

constexpr bool is_unsigned(Dtype dtype) { return dtype >= Dtype::uint8 && dtype <= Dtype::uint64; }

/// The dtype of a complex number's parts. Any other dtype is returned unchanged.
constexpr Dtype real_dtype(Dtype dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == Dtype::complex64 ? Dtype::float32 : Dtype::float64;
}

/// NumPy's `promote_types`.
Dtype promote(Dtype a, Dtype b);

std::optional<Dtype> dtype_named(std::string_view name);

/// Calls `visit.operator()<T>()` with the C++ type of an integer dtype.
template <class Visit>
constexpr decltype(auto) visit_integer(Dtype dtype, Visit visit) {
  switch (dtype) {
    case Dtype::int8: return visit.template operator()<std::int8_t>();
    case Dtype::int16: return visit.template operator()<std::int16_t>();
    case Dtype::int32: return visit.template operator()<std::int32_t>();
    case Dtype::int64: return visit.template operator()<std::int64_t>();
    case Dtype::uint8: return visit.template operator()<std::uint8_t>();
    case Dtype::uint16: return visit.template operator()<std::uint16_t>();
    case Dtype::uint32: return visit.template operator()<std::uint32_t>();
    default: return visit.template operator()<std::uint64_t>();
  }
}

/// Calls `visit.operator()<T>()` with the C++ type of any dtype.
template <class Visit>
constexpr decltype(auto) visit_dtype(Dtype dtype, Visit visit) {
  switch (dtype) {
    case Dtype::bool_: return visit.template operator()<bool>();
    case Dtype::float16: return visit.template operator()<Float16>();
    case Dtype::bfloat16: return visit.template operator()<BFloat16>();
    case Dtype::float32: return visit.template operator()<float>();
    case Dtype::float64: return visit.template operator()<double>();
    case Dtype::complex64: return visit.template operator()<std::complex<float>>();
    case Dtype::complex128: return visit.template operator()<std::complex<double>>();
    default: return visit_integer(dtype, visit);
  }
}

template <class T>
constexpr bool is_nan(T value) {
  return !(value == value);  // NOLINT(misc-redundant-expression): covers halves and complex too
}

/// Drops the fraction. Where C++ leaves the result undefined, returns what NumPy does on x86-64.
template <std::integral To>
constexpr To truncated(double value) {
  if constexpr (std::same_as<To, std::uint64_t>) {
    if (value >= 0x1p63) return value < 0x1p64 ? static_cast<To>(value) : 0;
  }
  constexpr bool fits_int32 = std::numeric_limits<To>::digits <= 31;
  using Register = std::conditional_t<fits_int32, std::int32_t, std::int64_t>;
  constexpr Register lowest = std::numeric_limits<Register>::min();
  const bool in_range = value >= double{lowest} && value < -double{lowest};
  return static_cast<To>(in_range ? static_cast<Register>(value) : lowest);
}

/// NumPy's `astype`, for one element.
template <class To, class From>
constexpr To cast(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (Half<From>) {
    return cast<To>(static_cast<float>(value));
  } else if constexpr (std::same_as<To, bool>) {
    return value != From{};
  } else if constexpr (Complex<To> && Complex<From>) {
    using Part = To::value_type;
    return To(cast<Part>(value.real()), cast<Part>(value.imag()));
  } else if constexpr (Complex<From>) {
    return cast<To>(value.real());
  } else if constexpr (Complex<To>) {
    return To(cast<typename To::value_type>(value));
  } else if constexpr (Half<To>) {
    return To(static_cast<double>(value));
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    return truncated<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace fibril
