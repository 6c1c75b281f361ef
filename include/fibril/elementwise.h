// Element-wise operations, with NumPy's broadcasting and dtypes. A result's fill is the value
// that most of its unstored cells get, and it stores no entry that equals its fill. The page
// docs/computing.md has the rules for fills and formats.
#pragma once

#include <fibril/views.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// A tensor, dense cells or a number. As in NumPy, a number takes the dtype of the other operands
/// unless it is of a higher kind, as a float is beside integers. To keep a number's own dtype, give
/// a view of rank 0.
using Operand = std::variant<Tensor, DenseView, Scalar>;

struct Where {
  /// A boolean mask, which broadcasts. Only the cells where it is true are computed, and the others
  /// are zero.
  std::optional<Operand> where{};
};

/// `divide` is true division, and NaN wins in `minimum` and `maximum`.
Tensor add(const Operand& a, const Operand& b, const Where& options = {});
Tensor subtract(const Operand& a, const Operand& b, const Where& options = {});
Tensor multiply(const Operand& a, const Operand& b, const Where& options = {});
Tensor divide(const Operand& a, const Operand& b, const Where& options = {});
Tensor minimum(const Operand& a, const Operand& b, const Where& options = {});
Tensor maximum(const Operand& a, const Operand& b, const Where& options = {});

/// Each comparison returns a tensor of booleans.
Tensor equal(const Operand& a, const Operand& b, const Where& options = {});
Tensor not_equal(const Operand& a, const Operand& b, const Where& options = {});
Tensor less(const Operand& a, const Operand& b, const Where& options = {});
Tensor less_equal(const Operand& a, const Operand& b, const Where& options = {});
Tensor greater(const Operand& a, const Operand& b, const Where& options = {});
Tensor greater_equal(const Operand& a, const Operand& b, const Where& options = {});
Tensor logical_and(const Operand& a, const Operand& b);
Tensor logical_or(const Operand& a, const Operand& b);
Tensor logical_xor(const Operand& a, const Operand& b);
Tensor logical_not(const Tensor& tensor);
Tensor isnan(const Tensor& tensor);
Tensor isfinite(const Tensor& tensor);

Tensor negative(const Tensor& tensor, const Where& options = {});
Tensor abs(const Tensor& tensor, const Where& options = {});
Tensor sqrt(const Tensor& tensor, const Where& options = {});
Tensor exp(const Tensor& tensor, const Where& options = {});
Tensor log(const Tensor& tensor, const Where& options = {});

/// These functions take real numbers only.
Tensor expm1(const Tensor& tensor, const Where& options = {});
Tensor log1p(const Tensor& tensor, const Where& options = {});
Tensor sin(const Tensor& tensor, const Where& options = {});
Tensor cos(const Tensor& tensor, const Where& options = {});
Tensor tanh(const Tensor& tensor, const Where& options = {});

/// The parts of complex numbers. `angle` is in radians.
Tensor real(const Tensor& tensor);
Tensor imag(const Tensor& tensor);
Tensor conj(const Tensor& tensor);
Tensor angle(const Tensor& tensor);

/// `x` where the condition is not zero, and else `y`.
Tensor where(const Tensor& condition, const Operand& x, const Operand& y);

/// Limits each cell to a range. Either end may be `std::nullopt`.
Tensor clip(const Tensor& tensor, const std::optional<Operand>& min,
            const std::optional<Operand>& max);

/// Rounds to `decimals` places, with ties going to the even neighbour. A negative `decimals` rounds
/// to tens, hundreds and so on.
Tensor round(const Tensor& tensor, int decimals = 0);

struct NanToNumOptions {
  Operand nan = 0;
  std::optional<Operand> posinf{};  ///< By default, the greatest finite number.
  std::optional<Operand> neginf{};  ///< By default, the least finite number.
};

/// Replaces NaN and the infinities, in each part of a complex number on its own.
Tensor nan_to_num(const Tensor& tensor, const NanToNumOptions& options = {});

struct Tolerance {
  Operand rtol = 1e-5;
  Operand atol = 1e-8;
  bool equal_nan = false;
};

/// Whether abs(a - b) <= atol + rtol * abs(b).
Tensor isclose(const Operand& a, const Operand& b, const Tolerance& tolerance = {});

struct InterpOptions {
  /// The result below the first point. By default, that point's value.
  std::optional<Scalar> left{};
  /// The result above the last point. By default, that point's value.
  std::optional<Scalar> right{};
  std::optional<double> period{};  ///< With a period, the points may come in any order.
};

/// Evaluates a piecewise linear function at each cell of `x`. The function has the values `fp` at
/// the points `xp`, which must ascend.
Tensor interp(const Tensor& x, ArrayView xp, ArrayView fp, const InterpOptions& options = {});

namespace detail {

/// Computes `count` results from as many values of each operand.
using CellLoop = std::function<void(const void* const* values, void* results, std::int64_t count)>;

template <class... Values, class Function>
auto cell_loop(Function function) {
  return [function](const void* const* values, void* results, std::int64_t count) {
    auto* to =
        static_cast<std::remove_cvref_t<std::invoke_result_t<Function, Values...>>*>(results);
    const auto loop = [&](const Values*... from) {
      for (std::int64_t i = 0; i < count; ++i) to[i] = function(from[i]...);
    };
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      loop(static_cast<const Values*>(values[K])...);
    }(std::index_sequence_for<Values...>{});
  };
}

Tensor elemwise(std::string_view name, const CellLoop& loop, const std::vector<Operand>& operands,
                const std::vector<Dtype>& dtypes, Dtype result, const Where& options);

}  // namespace detail

/// Applies a function to the fills and to the values of some operands, on several threads at once.
/// The operands are cast to the types `Values`, and the result's dtype is the function's return
/// type.
template <Element... Values, std::invocable<Values...> Function>
Tensor elemwise(Function function, const std::vector<Operand>& operands,
                const Where& options = {}) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Function, Values...>>;
  return detail::elemwise("elemwise", detail::cell_loop<Values...>(function), operands,
                          {dtype_of<Values>...}, dtype_of<Result>, options);
}

/// `elemwise` of one tensor, whose element type must be `T`.
template <Element T, std::invocable<T> Function>
Tensor map(const Tensor& tensor, Function function) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Function, T>>;
  detail::require_dtype(tensor.dtype(), dtype_of<T>);
  return detail::elemwise("map", detail::cell_loop<T>(std::ref(function)), {tensor}, {dtype_of<T>},
                          dtype_of<Result>, {});
}

// All operators are element-wise. The product of matrices is `matmul`.

namespace detail {

template <class A, class B>
concept Operands = std::convertible_to<A, Operand> && std::convertible_to<B, Operand> &&
                   (std::same_as<A, Tensor> || std::same_as<B, Tensor>);

/// Rebinds `tensor` to the result, cast to the old dtype unless the result is of a higher kind.
Tensor& replace(Tensor& tensor, const Tensor& result);

/// Throws unless the operand is boolean, since `&`, `|` and `~` do not work on the bits of
/// integers.
Operand require_mask(const Operand& operand);

}  // namespace detail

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

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator==(const A& a, const B& b) {
  return equal(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator!=(const A& a, const B& b) {
  return not_equal(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator<(const A& a, const B& b) {
  return less(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator<=(const A& a, const B& b) {
  return less_equal(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator>(const A& a, const B& b) {
  return greater(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator>=(const A& a, const B& b) {
  return greater_equal(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator&(const A& a, const B& b) {
  return logical_and(detail::require_mask(a), detail::require_mask(b));
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator|(const A& a, const B& b) {
  return logical_or(detail::require_mask(a), detail::require_mask(b));
}

template <std::same_as<Tensor> Mask>
Tensor operator~(const Mask& mask) {
  return equal(detail::require_mask(mask), false);
}

inline Tensor operator-(const Tensor& tensor) { return negative(tensor); }

// Compound assignments rebind the variable. Other copies of the tensor stay as they were.

template <std::convertible_to<Operand> B>
Tensor& operator+=(Tensor& a, const B& b) {
  return detail::replace(a, add(a, b));
}

template <std::convertible_to<Operand> B>
Tensor& operator-=(Tensor& a, const B& b) {
  return detail::replace(a, subtract(a, b));
}

template <std::convertible_to<Operand> B>
Tensor& operator*=(Tensor& a, const B& b) {
  return detail::replace(a, multiply(a, b));
}

template <std::convertible_to<Operand> B>
Tensor& operator/=(Tensor& a, const B& b) {
  return detail::replace(a, divide(a, b));
}

}  // namespace fibril
#pragma GCC visibility pop
