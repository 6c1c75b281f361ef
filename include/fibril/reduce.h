// Reductions, with NumPy's dtypes. Unstored cells count, however many there are. With no axis left
// the result has rank 0, and `item<T>()` is its value.
#pragma once

#include <fibril/elementwise.h>

#include <concepts>
#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct AxesOptions {
  std::optional<Axes> axes{};  ///< By default, all.
  bool keepdims = false;
  /// A boolean mask, which broadcasts. Only the cells where it is true take part.
  std::optional<Tensor> where{};
};

/// `any` tells whether some cell is nonzero, and `all` whether every cell is. `count_nonzero`
/// counts the nonzero cells.
Tensor any(const Tensor& tensor, const AxesOptions& options = {});
Tensor all(const Tensor& tensor, const AxesOptions& options = {});
Tensor count_nonzero(const Tensor& tensor, const AxesOptions& options = {});

/// The square root of the sum of the squared magnitudes.
Tensor norm(const Tensor& tensor, const AxesOptions& options = {});

struct ReduceOptions {
  std::optional<Axes> axes{};
  bool keepdims = false;
  std::optional<Dtype> dtype{};  ///< The result's dtype. The values are cast to it first.
  bool skip_nan = false;         ///< Ignores NaN, as NumPy's `nansum` and its relatives do.
  std::optional<Tensor> where{};
  /// A value that takes part in every result. `min` and `max` require it when `where` is given, and
  /// `mean` does not take it.
  std::optional<Scalar> initial{};
};

Tensor sum(const Tensor& tensor, const ReduceOptions& options = {});
Tensor prod(const Tensor& tensor, const ReduceOptions& options = {});
Tensor min(const Tensor& tensor, const ReduceOptions& options = {});
Tensor max(const Tensor& tensor, const ReduceOptions& options = {});
Tensor mean(const Tensor& tensor, const ReduceOptions& options = {});

struct VarianceOptions {
  std::optional<Axes> axes{};
  bool keepdims = false;
  std::optional<Dtype> dtype{};  ///< The result's dtype, which must be floating-point.
  bool skip_nan = false;
  double ddof = 0;  ///< The divisor is the number of cells minus `ddof`.
  std::optional<Tensor> where{};
};

/// The variance, and its square root, which NumPy calls `std`.
Tensor var(const Tensor& tensor, const VarianceOptions& options = {});
Tensor stddev(const Tensor& tensor, const VarianceOptions& options = {});

struct AxisOptions {
  std::optional<int> axis{};  ///< By default, positions count through all cells, row-major.
  bool keepdims = false;
  bool skip_nan = false;  ///< Ignores NaN. A fiber that holds nothing but NaN is then refused.
};

/// The first position of the minimum or maximum. If there is a NaN, the position of the first NaN.
Tensor argmin(const Tensor& tensor, const AxisOptions& options = {});
Tensor argmax(const Tensor& tensor, const AxisOptions& options = {});

/// The maximum minus the minimum.
Tensor ptp(const Tensor& tensor, const AxesOptions& options = {});

/// The vector norm of the given order, which may be infinite. The cells of the reduced axes are
/// taken as one vector.
Tensor vector_norm(const Tensor& tensor, double order, const AxesOptions& options = {});

/// The matrix norm over two axes, which by default are the last two. The order must be 1, -1, inf
/// or -inf.
Tensor matrix_norm(const Tensor& tensor, double order, const AxesOptions& options = {});

/// Whether `a` and `b` have the same shape and cells, whatever their formats and fills.
bool array_equal(const Operand& a, const Operand& b, bool equal_nan = false);

/// Whether `isclose` holds at every cell.
bool allclose(const Operand& a, const Operand& b, const Tolerance& tolerance = {});

/// One axis or several, as in `max(t, 1)` and `sum(t, {0, 1})`.
struct Along {
  template <std::integral... Others>
  Along(std::integral auto first, Others... others)
      : axes{static_cast<int>(first), static_cast<int>(others)...} {}

  Axes axes;
};

inline Tensor any(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return any(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor all(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return all(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor count_nonzero(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return count_nonzero(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor norm(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return norm(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor sum(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return sum(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor prod(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return prod(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor min(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return min(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor max(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return max(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor mean(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return mean(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor var(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return var(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor stddev(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return stddev(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor ptp(const Tensor& tensor, const Along& along, bool keepdims = false) {
  return ptp(tensor, {.axes = along.axes, .keepdims = keepdims});
}
inline Tensor argmin(const Tensor& tensor, std::integral auto axis, bool keepdims = false) {
  return argmin(tensor, {.axis = static_cast<int>(axis), .keepdims = keepdims});
}
inline Tensor argmax(const Tensor& tensor, std::integral auto axis, bool keepdims = false) {
  return argmax(tensor, {.axis = static_cast<int>(axis), .keepdims = keepdims});
}

}  // namespace fibril
#pragma GCC visibility pop
