// Reductions, with NumPy's dtypes. Unstored cells count, however many there are. With no axis left
// the result has rank 0, and `at(result, {})` is its value.
#pragma once

#include <fibril/tensor.h>

#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct AxesOptions {
  std::optional<Axes> axes{};  ///< By default, all.
  bool keepdims = false;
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
};

/// The variance, and its square root, which NumPy calls `std`.
Tensor var(const Tensor& tensor, const VarianceOptions& options = {});
Tensor stddev(const Tensor& tensor, const VarianceOptions& options = {});

struct AxisOptions {
  std::optional<int> axis{};  ///< By default, positions count through all cells, row-major.
  bool keepdims = false;
};

/// The first position of the extreme, or of a NaN.
Tensor argmin(const Tensor& tensor, const AxisOptions& options = {});
Tensor argmax(const Tensor& tensor, const AxisOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
