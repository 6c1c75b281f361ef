// Floating-point numbers with an exponent of their own, for counts of cells and long products.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/any_device.h"
#include "core/numbers.h"

namespace fibril {

/// The number digits * 2^exponent, real or complex. It neither overflows nor underflows.
template <class T>
struct Scaled {
  T digits{};
  double exponent = 0;  ///< A whole number.

  /// The nearest plain number, which may be zero or infinite.
  FIBRIL_KERNEL T value() const { return shifted(digits, exponent); }

  /// The same number, with digits that are safe to multiply by any other balanced digits without
  /// overflow or underflow.
  FIBRIL_KERNEL Scaled balanced() const {
    const double size = std::max(std::abs(std::real(digits)), std::abs(std::imag(digits)));
    if ((size > 0x1p-500 && size < 0x1p500) || size == 0 || !std::isfinite(size)) return *this;
    const double shift = std::logb(size);
    return {shifted(digits, -shift), exponent + shift};
  }

  FIBRIL_KERNEL friend Scaled operator*(Scaled a, Scaled b) {
    a = a.balanced();
    b = b.balanced();
    // An infinite exponent could meet its opposite, and give NaN.
    return {times(a.digits, b.digits), std::clamp(a.exponent + b.exponent, -0x1p1000, 0x1p1000)};
  }

 private:
  FIBRIL_KERNEL static T shifted(T number, double places) {
    if (places == 0) return number;
    const int by = static_cast<int>(std::clamp(places, -4096.0, 4096.0));
    if constexpr (Complex<T>) {
      return {std::ldexp(number.real(), by), std::ldexp(number.imag(), by)};
    } else {
      return std::ldexp(number, by);
    }
  }
};

}  // namespace fibril
