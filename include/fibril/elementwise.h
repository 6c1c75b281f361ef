// Element-wise operations, with NumPy's broadcasting and dtypes. A result's fill is the value
// that most of its unstored cells get, and it stores no entry that equals its fill. The page
// docs/computing.md has the rules for fills and formats.
#pragma once

#include <fibril/tensor.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <variant>

#pragma GCC visibility push(default)
namespace fibril {

/// A tensor or a number. As in NumPy, a number takes the tensor's dtype if it is of no higher kind.
using Operand = std::variant<Tensor, Scalar>;

/// `divide` is true division, and NaN wins in `minimum` and `maximum`.
Tensor add(const Operand& a, const Operand& b);
Tensor subtract(const Operand& a, const Operand& b);
Tensor multiply(const Operand& a, const Operand& b);
Tensor divide(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
Tensor maximum(const Operand& a, const Operand& b);

/// Each gives a tensor of booleans.
Tensor equal(const Operand& a, const Operand& b);
Tensor not_equal(const Operand& a, const Operand& b);
Tensor less(const Operand& a, const Operand& b);
Tensor less_equal(const Operand& a, const Operand& b);
Tensor greater(const Operand& a, const Operand& b);
Tensor greater_equal(const Operand& a, const Operand& b);

Tensor negative(const Tensor& tensor);
Tensor abs(const Tensor& tensor);
Tensor sqrt(const Tensor& tensor);
Tensor exp(const Tensor& tensor);
Tensor log(const Tensor& tensor);

/// `x` where the condition is not zero, and else `y`.
Tensor where(const Tensor& condition, const Operand& x, const Operand& y);

namespace detail {

template <class A, class B>
concept Operands = std::convertible_to<A, Operand> && std::convertible_to<B, Operand> &&
                   (std::same_as<A, Tensor> || std::same_as<B, Tensor>);

using UnaryLoop = std::function<void(const void* values, void* results, std::int64_t count)>;

Tensor map(const Tensor& tensor, Dtype from, Dtype to, const UnaryLoop& loop);

}  // namespace detail

/// Applies a function to the fill and to each value, on several threads at once. `T` is the
/// tensor's element type, and the result's is what the function returns.
template <Element T, std::invocable<T> Function>
Tensor map(const Tensor& tensor, Function function) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Function, T>>;
  const auto loop = [&](const void* values, void* results, std::int64_t count) {
    const auto* first = static_cast<const T*>(values);
    std::transform(first, first + count, static_cast<Result*>(results), function);
  };
  return detail::map(tensor, dtype_of<T>, dtype_of<Result>, loop);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator+(const A& a, const B& b) {
  return add(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator-(const A& a, const B& b) {
  return subtract(a, b);
}

/// Element-wise. The product of matrices is `matmul`.
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator*(const A& a, const B& b) {
  return multiply(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator/(const A& a, const B& b) {
  return divide(a, b);
}

inline Tensor operator-(const Tensor& tensor) { return negative(tensor); }

}  // namespace fibril
#pragma GCC visibility pop
