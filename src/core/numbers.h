// Arithmetic on single elements, as NumPy does it.
#pragma once

#include <fibril/scalar.h>

#include <complex>
#include <cstdint>

#include "core/dtype.h"

namespace fibril {

using ComplexDouble = std::complex<double>;

/// Casts as NumPy's `astype` does. Unlike `Scalar::to`, the cast may change the value.
Scalar cast_scalar(const Scalar& value, Dtype dtype);

/// Complex numbers compare by their real parts first. Any comparison with NaN is false.
template <class T>
constexpr bool is_less(T a, T b) {
  if constexpr (Complex<T>) {
    const bool before = a.real() == b.real() ? a.imag() < b.imag() : a.real() < b.real();
    return before && !is_nan(a) && !is_nan(b);
  } else if constexpr (Half<T>) {
    return cast<float>(a) < cast<float>(b);
  } else {
    return a < b;
  }
}

template <class T>
constexpr bool is_finite(T value) {
  if constexpr (Complex<T>) {
    return is_finite(value.real()) && is_finite(value.imag());
  } else {
    return cast<double>(value) * 0 == 0;
  }
}

/// The equality that is used for fills: NaN equals NaN, in each part of a complex number on its
/// own.
template <class T>
constexpr bool is_same_value(T a, T b) {
  if constexpr (Complex<T>) {
    return is_same_value(a.real(), b.real()) && is_same_value(a.imag(), b.imag());
  } else {  // This form has no branch, so loops over it vectorise.
    return (int{a == b} | (int{is_nan(a)} & int{is_nan(b)})) != 0;
  }
}

/// Whether `value` replaces `best` as the running minimum (if `least`) or maximum. The first NaN
/// replaces any number, and is never replaced.
template <class T>
constexpr bool beats(T value, T best, bool least) {
  if constexpr (std::floating_point<T>) {  // This form has no branch, so loops over it vectorise.
    return (int{!is_nan(best)} & int{!(least ? value >= best : value <= best)}) != 0;
  }
  if (is_nan(value)) return !is_nan(best);
  return least ? is_less(value, best) : is_less(best, value);
}

/// Forces a product to be rounded before it is used. GCC's vectoriser uses fused multiply-adds in a
/// complex product even when told not to, so the bits would depend on the processor.
template <class T>
constexpr T unfused(T product) {
#if defined(__x86_64__) && !defined(__clang__) && !defined(__CUDACC__)
  if (!std::is_constant_evaluated()) asm("" : "+x"(product));
#endif
  return product;
}

/// For complex numbers the schoolbook product, which does not try to recover infinities.
template <class T>
constexpr T times(T a, T b) {
  if constexpr (Complex<T>) {
    return {unfused(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  } else {
    return a * b;
  }
}

/// The dtype in which sums and products accumulate. All integers wrap alike in uint64.
constexpr Dtype wide_dtype(Dtype dtype) {
  if (is_complex(dtype)) return Dtype::complex128;
  return is_inexact(dtype) ? Dtype::float64 : Dtype::uint64;
}

/// Calls `visit.operator()<T>()` with the C++ type of `wide_dtype(dtype)`.
template <class Visit>
decltype(auto) visit_wide(Dtype dtype, Visit visit) {
  switch (wide_dtype(dtype)) {
    case Dtype::complex128: return visit.template operator()<ComplexDouble>();
    case Dtype::float64: return visit.template operator()<double>();
    default: return visit.template operator()<std::uint64_t>();
  }
}

}  // namespace fibril
