// The element-wise functions that are built in, on single values.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "core/any_device.h"
#include "core/numbers.h"

namespace fibril {

enum class Unary : std::uint8_t { negative, abs, sqrt, exp, log, expm1, log1p, sin, cos, tanh };

enum class Binary : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  minimum,
  maximum,
  equal,
  not_equal,
  less,
  less_equal,
};

/// The dtype that a value is cast to for the function, as in NumPy. Throws if the function does not
/// support the given dtype.
Dtype input_dtype(Unary function, Dtype given);

/// The dtypes that a binary function casts its operands to, and the dtype of its result.
struct BinaryDtypes {
  BinaryDtypes(Binary function, Dtype left_given, Dtype right_given);

  Binary function;
  Dtype left;
  /// Equal to `left`, except in a comparison of a signed integer with uint64. No dtype holds both,
  /// so they are compared as int64 and uint64.
  Dtype right;
  Dtype result;
};

/// The type in which a T is added or multiplied. Integers wrap, and halves compute as floats.
template <class T>
using Computed = std::conditional_t<std::integral<T>,
                                    std::conditional_t<sizeof(T) <= 4, unsigned, std::uint64_t>,
                                    std::conditional_t<Half<T>, float, T>>;

template <class T>
FIBRIL_KERNEL auto magnitude(T value) {
  if constexpr (Half<T>) {
    return cast<T>(std::abs(cast<float>(value)));
  } else if constexpr (std::unsigned_integral<T>) {
    return value;
  } else if constexpr (std::integral<T>) {
    return value < 0 ? cast<T>(-cast<Computed<T>>(value)) : value;
  } else if constexpr (Complex<T>) {
    return std::hypot(value.real(), value.imag());
  } else {
    return std::abs(value);
  }
}

/// Calls `visit(function of one T)`. `T` must be the `input_dtype`.
template <class T, class Visit>
FIBRIL_KERNEL auto visit_unary(Unary function, Visit visit) {
  using Number = Computed<T>;
  const auto computed = [&](auto compute) {
    return visit([=](T x) { return cast<T>(compute(cast<Number>(x))); });
  };
  if (function == Unary::abs) return visit([](T x) { return magnitude(x); });
  if constexpr (!std::integral<T> && requires(Number x) { std::sqrt(x); }) {
    if (function == Unary::sqrt) return computed([](Number x) { return std::sqrt(x); });
    if (function == Unary::exp) return computed([](Number x) { return std::exp(x); });
    if (function == Unary::log) return computed([](Number x) { return std::log(x); });
  }
  if constexpr (std::floating_point<Number>) {
    if (function == Unary::expm1) return computed([](Number x) { return std::expm1(x); });
    if (function == Unary::log1p) return computed([](Number x) { return std::log1p(x); });
    if (function == Unary::sin) return computed([](Number x) { return std::sin(x); });
    if (function == Unary::cos) return computed([](Number x) { return std::cos(x); });
    if (function == Unary::tanh) return computed([](Number x) { return std::tanh(x); });
  }
  return computed(std::negate{});
}

/// Calls `visit(comparison of a Left with a Right)`.
template <class Left, class Right, class Visit>
FIBRIL_KERNEL auto visit_comparison(Binary function, Visit visit) {
  const auto less = [](Left a, Right b) {
    if constexpr (std::same_as<Left, Right>) {
      return is_less(a, b);
    } else {
      return std::cmp_less(a, b);
    }
  };
  const auto equal = [](Left a, Right b) {
    if constexpr (std::same_as<Left, Right>) {
      return a == b;
    } else {
      return std::cmp_equal(a, b);
    }
  };
  switch (function) {
    case Binary::equal: return visit(equal);
    case Binary::not_equal: return visit([=](Left a, Right b) { return !equal(a, b); });
    case Binary::less: return visit(less);
    default: return visit([=](Left a, Right b) { return less(a, b) || equal(a, b); });
  }
}

/// Calls `visit(function of two T)`.
template <class T, class Visit>
FIBRIL_KERNEL auto visit_binary(Binary function, Visit visit) {
  using Number = Computed<T>;
  const auto computed = [&](auto compute) {
    return visit([=](T a, T b) { return cast<T>(compute(cast<Number>(a), cast<Number>(b))); });
  };
  if constexpr (!std::integral<T> && requires(Number x) { x / x; }) {
    if (function == Binary::divide) return computed(std::divides{});
  }
  switch (function) {
    case Binary::add: return computed(std::plus{});
    case Binary::subtract: return computed(std::minus{});
    case Binary::multiply: return computed([](Number a, Number b) { return times(a, b); });
    case Binary::minimum: return visit([](T a, T b) { return beats(b, a, true) ? b : a; });
    case Binary::maximum: return visit([](T a, T b) { return beats(b, a, false) ? b : a; });
    default: return visit_comparison<T, T>(function, visit);
  }
}

}  // namespace fibril
