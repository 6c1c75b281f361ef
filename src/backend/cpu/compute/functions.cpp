#include "backend/cpu/compute/functions.h"

#include <atomic>
#include <cmath>
#include <utility>

#include "backend/cpu/simd/values.h"
#include "backend/cpu/simd/vectorized.h"
#include "core/errors.h"
#include "core/numbers.h"

namespace fibril::cpu {
namespace {

/// The type in which a T is added or multiplied. Integers wrap, and halves compute as floats.
template <class T>
using Computed = std::conditional_t<std::integral<T>,
                                    std::conditional_t<sizeof(T) <= 4, unsigned, std::uint64_t>,
                                    std::conditional_t<Half<T>, float, T>>;

template <class Left, class Right = Left, class Function>
BinaryLoop loop_of(Function function) {
  return [function](const void* left, const void* right, void* results, std::int64_t count) {
    const auto* a = static_cast<const Left*>(left);
    const auto* b = static_cast<const Right*>(right);
    auto* out = static_cast<decltype(function(*a, *b))*>(results);
    const auto loop = [=] {
      for (std::int64_t i = 0; i < count; ++i) out[i] = function(a[i], b[i]);
    };
    if constexpr (std::floating_point<Left>) return vectorized(loop);
    loop();
  };
}

template <class T, class Function>
BinaryLoop arithmetic_loop(Function function) {
  return loop_of<T>([function](T a, T b) {
    return cast<T>(function(cast<Computed<T>>(a), cast<Computed<T>>(b)));
  });
}

template <class Left, class Right, class Less, class Equal>
BinaryLoop comparison_loop(Binary function, Less less, Equal equal) {
  switch (function) {
    case Binary::equal: return loop_of<Left, Right>(equal);
    case Binary::not_equal:
      return loop_of<Left, Right>([=](Left a, Right b) { return !equal(a, b); });
    case Binary::less: return loop_of<Left, Right>(less);
    default:
      return loop_of<Left, Right>([=](Left a, Right b) { return less(a, b) || equal(a, b); });
  }
}

/// No dtype holds both int64 and uint64, so they are compared as they are.
template <class Left, class Right>
BinaryLoop mixed_sign_loop(Binary function) {
  return comparison_loop<Left, Right>(
      function, [](Left a, Right b) { return std::cmp_less(a, b); },
      [](Left a, Right b) { return std::cmp_equal(a, b); });
}

template <class T>
BinaryLoop binary_loop(Binary function) {
  switch (function) {
    case Binary::add: return arithmetic_loop<T>(std::plus{});
    case Binary::subtract: return arithmetic_loop<T>(std::minus{});
    case Binary::multiply: return arithmetic_loop<T>([](auto a, auto b) { return times(a, b); });
    case Binary::divide: return arithmetic_loop<T>(std::divides{});
    case Binary::minimum: return loop_of<T>([](T a, T b) { return beats(b, a, true) ? b : a; });
    case Binary::maximum: return loop_of<T>([](T a, T b) { return beats(b, a, false) ? b : a; });
    default:
      return comparison_loop<T, T>(
          function, [](T a, T b) { return is_less(a, b); }, std::equal_to<T>{});
  }
}

template <class T>
auto magnitude(T value) {
  if constexpr (Half<T>) {
    return cast<T>(std::abs(cast<float>(value)));
  } else if constexpr (std::unsigned_integral<T>) {
    return value;
  } else if constexpr (std::integral<T>) {
    return value < 0 ? cast<T>(-cast<Computed<T>>(value)) : value;
  } else {
    return std::abs(value);
  }
}

template <class T, class Function>
Array transformed(const Array& values, Function function) {
  using Result = decltype(function(T{}));
  const Buffer results(dtype_of<Result>, values.size());
  for_each_part(values.size(), [&](Range part) {
    const T* in = values.as<T>().data();
    std::transform(in + part.begin, in + part.end, results.data<Result>() + part.begin, function);
  });
  return results.array();
}

template <class T>
Array evaluate_as(Unary function, const Array& values) {
  const auto computed = [&](auto compute) {
    return transformed<T>(values, [=](T x) { return cast<T>(compute(cast<Computed<T>>(x))); });
  };
  if (function == Unary::abs) return transformed<T>(values, [](T x) { return magnitude(x); });
  if constexpr (!std::integral<T>) {
    if (function == Unary::sqrt) return computed([](auto x) { return std::sqrt(x); });
    if (function == Unary::exp) return computed([](auto x) { return std::exp(x); });
    if (function == Unary::log) return computed([](auto x) { return std::log(x); });
  }
  return computed(std::negate{});
}

/// One operand of a kernel, a tile at a time in the kernel's dtype.
class KernelInput {
 public:
  KernelInput(const Array& values, Dtype dtype, std::int64_t count)
      : values_(values), dtype_(dtype), repeats_(values.size() != count), scratch_(1, count, 16) {
    if (!repeats_) return;
    const Scalar value = cast_scalar({values.dtype(), values.data()}, dtype);
    fill(value.data(), scratch_.column(0), itemsize(dtype), std::min(count, tuning.tile));
  }

  const void* operator[](Range range) const {
    if (repeats_) return scratch_.column(0);
    if (values_.dtype() == dtype_) return address_of(values_, range.begin);
    cast_elements(values_, range, dtype_, scratch_.column(0));
    return scratch_.column(0);
  }

 private:
  const Array& values_;
  Dtype dtype_;
  bool repeats_;
  Scratch scratch_;
};

std::int64_t result_count(const Array& a, const Array& b) {
  return a.size() == 1 ? b.size() : a.size();
}

}  // namespace

Array evaluate(Unary function, const Array& values) {
  if (function == Unary::negative && values.dtype() == Dtype::bool_) {
    throw InvalidArgument("booleans have no negative; compare with false instead");
  }
  const bool keeps_dtype = function <= Unary::abs || is_inexact(values.dtype());
  const Dtype dtype = keeps_dtype ? values.dtype() : promote(values.dtype(), Dtype::float16);
  return visit_dtype(dtype,
                     [&]<class T>() { return evaluate_as<T>(function, as_dtype(values, dtype)); });
}

Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype) {
  const Buffer results(dtype, condition.size() == 1 ? result_count(x, y) : condition.size());
  for_each_part(results.size(), [&](Range part) {
    const KernelInput flags(condition, Dtype::bool_, results.size());
    const std::array choices{KernelInput(y, dtype, results.size()),
                             KernelInput(x, dtype, results.size())};
    for_each_tile(part, [&](Range range) {
      visit_width(results.width(), [&](auto size) {
        using Element = std::array<std::byte, size>;
        const auto* holds = static_cast<const std::uint8_t*>(flags[range]);
        const std::array from{static_cast<const Element*>(choices[0][range]),
                              static_cast<const Element*>(choices[1][range])};
        Element* to = results.data<Element>() + range.begin;
        for (std::int64_t i = 0; i < range.size(); ++i) to[i] = from[holds[i] != 0 ? 1 : 0][i];
      });
    });
  });
  return results.array();
}

Array are_finite(const Array& values) {
  return visit_dtype(values.dtype(), [&]<class T>() {
    return transformed<T>(values, [](T value) { return is_finite(value); });
  });
}

BinaryKernel::BinaryKernel(Binary function, Dtype left_given, Dtype right_given) {
  Dtype common = promote(left_given, right_given);
  if (function == Binary::subtract && common == Dtype::bool_) {
    throw InvalidArgument("booleans cannot be subtracted; use not_equal, or cast them");
  }
  if (function == Binary::divide && !is_inexact(common)) common = Dtype::float64;
  const bool compares = function >= Binary::equal;
  left = right = common;
  result = compares ? Dtype::bool_ : common;
  if (compares && is_integer(left_given) && is_integer(right_given) && is_inexact(common)) {
    left = is_unsigned(left_given) ? Dtype::uint64 : Dtype::int64;
    right = is_unsigned(right_given) ? Dtype::uint64 : Dtype::int64;
    loop = left == Dtype::int64 ? mixed_sign_loop<std::int64_t, std::uint64_t>(function)
                                : mixed_sign_loop<std::uint64_t, std::int64_t>(function);
  } else {
    loop = visit_dtype(common, [&]<class T>() { return binary_loop<T>(function); });
  }
}

Array BinaryKernel::operator()(const Array& left_values, const Array& right_values) const {
  const Buffer results(result, result_count(left_values, right_values));
  for_each_part(results.size(), [&](Range part) {
    const KernelInput a(left_values, left, results.size());
    const KernelInput b(right_values, right, results.size());
    for_each_tile(part, [&](Range range) {
      loop(a[range], b[range], results.at(range.begin), range.size());
    });
  });
  return results.array();
}

Scalar BinaryKernel::operator()(const Scalar& left_value, const Scalar& right_value) const {
  alignas(16) std::array<std::byte, 16> value{};
  loop(cast_scalar(left_value, left).data(), cast_scalar(right_value, right).data(), value.data(),
       1);
  return {result, value.data()};
}

bool BinaryKernel::always_gives(const Scalar& value, const Array& left_values,
                                const Array& right_values) const {
  const std::int64_t count = result_count(left_values, right_values);
  std::atomic<bool> always = true;
  for_each_part(count, [&](Range part) {
    const KernelInput a(left_values, left, count);
    const KernelInput b(right_values, right, count);
    const Scratch scratch(1, count, 16);
    for_each_tile(part, [&](Range range) {
      if (!always) return;
      loop(a[range], b[range], scratch.column(0), range.size());
      if (count_non_fills(scratch.column(0), value, range.size()) > 0) always = false;
    });
  });
  return always;
}

}  // namespace fibril::cpu
