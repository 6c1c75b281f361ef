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
  std::optional<Tensor> where{};  ///< Booleans, which broadcast. Only the true cells take part.
};

/// Whether any cell, or every one, is not zero, and how many are not.
Tensor any(const Tensor& tensor, const AxesOptions& options = {});
Tensor all(const Tensor& tensor, const AxesOptions& options = {});
Tensor count_nonzero(const Tensor& tensor, const AxesOptions& options = {});

/// The square root of the sum of the squared magnitudes.
Tensor norm(const Tensor& tensor, const AxesOptions& options = {});

struct ReduceOptions {
  std::optional<Axes> axes{};
  bool keepdims = false;
  std::optional<Dtype> dtype{};  ///< Of the result. The values are cast to it first.
  bool skip_nan = false;         ///< As NumPy's nansum and its relatives do.
  std::optional<Tensor> where{};
  /// A value that takes part in every result. An extreme with `where` needs one, and a mean has
  /// none.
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
  std::optional<Dtype> dtype{};  ///< Of the result, which must be floating-point.
  bool skip_nan = false;
  double ddof = 0;  ///< The divisor is the number of cells less this.
  std::optional<Tensor> where{};
};

/// The variance, and its square root, which NumPy calls `std`.
Tensor var(const Tensor& tensor, const VarianceOptions& options = {});
Tensor stddev(const Tensor& tensor, const VarianceOptions& options = {});

struct AxisOptions {
  std::optional<int> axis{};  ///< By default, positions count through all cells, row-major.
  bool keepdims = false;
  bool skip_nan = false;  ///< A fiber that holds nothing but NaN is then refused.
};

/// The first position of the extreme, or of a NaN.
Tensor argmin(const Tensor& tensor, const AxisOptions& options = {});
Tensor argmax(const Tensor& tensor, const AxisOptions& options = {});

/// The greatest cell less the least.
Tensor ptp(const Tensor& tensor, const AxesOptions& options = {});

/// The norm of some order, of the cells of any axes taken as one vector. The order may be infinite.
Tensor vector_norm(const Tensor& tensor, double order, const AxesOptions& options = {});

/// The norm of order 1, -1 or an infinity, of the matrices in two axes: by default, the last two.
Tensor matrix_norm(const Tensor& tensor, double order, const AxesOptions& options = {});

/// Whether the two have the same shape and cells, whatever their formats and fills.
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
