#include <fibril/scalar.h>

#include <charconv>
#include <cmath>

#include "core/dtype.h"
#include "core/errors.h"
#include "core/numbers.h"

namespace fibril {
namespace {

template <class T>
std::string number_text(T value) {
  if constexpr (std::same_as<T, bool>) {
    return value ? "True" : "False";
  } else if constexpr (Half<T>) {
    return number_text(static_cast<float>(value));
  } else if constexpr (Complex<T>) {
    const char* sign = std::signbit(value.imag()) ? "" : "+";
    return cat("(", number_text(value.real()), sign, number_text(value.imag()), "j)");
  } else {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
  }
}

std::complex<double> as_complex(const Scalar& scalar) {
  return visit_dtype(scalar.dtype(),
                     [&]<class T>() { return cast<std::complex<double>>(scalar.as<T>()); });
}

/// The exact value of a real scalar, or nothing if it is not whole. Saturates far past 64 bits.
std::optional<Int128> as_whole(const Scalar& scalar) {
  if (is_integer(scalar.dtype())) {
    return visit_integer(scalar.dtype(), [&]<class T>() { return Int128{scalar.as<T>()}; });
  }
  const double real = as_complex(scalar).real();
  if (real != std::trunc(real)) return std::nullopt;
  return static_cast<Int128>(std::clamp(real, -0x1p100, 0x1p100));
}

}  // namespace

Scalar::Scalar(Dtype dtype, const void* bytes) : dtype_(dtype) {
  visit_dtype(dtype, [&]<class T>() { std::memcpy(bytes_.data(), bytes, sizeof(T)); });
}

Scalar Scalar::to(Dtype dtype) const {
  if (dtype == dtype_) return *this;
  if (!is_complex(dtype) && as_complex(*this).imag() != 0) {
    throw InvalidArgument(*this, " has an imaginary part, which ", dtype,
                          " cannot hold; use a complex dtype");
  }
  return visit_dtype(dtype, [&]<class To>() -> Scalar {
    if constexpr (std::integral<To>) {
      const std::optional<Int128> whole = as_whole(*this);
      if (!whole) {
        throw InvalidArgument(*this, " is not a whole number, so ", dtype,
                              " cannot hold it; use a floating-point dtype");
      }
      if (*whole < std::numeric_limits<To>::min() || *whole > std::numeric_limits<To>::max()) {
        throw Overflow(*this, " does not fit ", dtype, "; use a wider dtype");
      }
      return static_cast<To>(*whole);
    } else {
      return visit_dtype(dtype_, [&]<class From>() { return cast<To>(as<From>()); });
    }
  });
}

std::string Scalar::to_string() const {
  return visit_dtype(dtype_, [&]<class T>() { return number_text(as<T>()); });
}

Scalar cast_scalar(const Scalar& value, Dtype dtype) {
  if (value.dtype() == dtype) return value;
  return visit_dtype(value.dtype(), [&]<class From>() {
    return visit_dtype(dtype, [&]<class To>() { return Scalar(cast<To>(value.as<From>())); });
  });
}

}  // namespace fibril
