// Weighted means, covariances and correlations.
#pragma once

#include <fibril/reduce.h>

#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct AverageOptions {
  std::optional<Axes> axes{};  ///< By default, all.
  bool keepdims = false;
};

struct Average {
  Tensor mean;
  Tensor total_weight;  ///< The sum of the weights, which broadcasts to the mean's shape.
};

/// The weighted mean. The weights have the tensor's shape, or the shape of the reduced axes. They
/// must not sum to zero.
Average average(const Tensor& tensor, const Tensor& weights, const AverageOptions& options = {});

struct CovarianceOptions {
  bool rowvar = true;                   ///< If false, the columns are the variables.
  double ddof = 1;                      ///< The divisor is the number of observations minus `ddof`.
  std::optional<ArrayView> fweights{};  ///< How often each observation occurred.
  std::optional<ArrayView> aweights{};  ///< How much each observation counts.
};

/// The covariance of each pair of rows, as float64 or complex128 in the "dense" format. The rows
/// are never made dense. A row with a NaN or an infinity gives NaN.
Tensor cov(const Tensor& observations, const CovarianceOptions& options = {});

/// Like `cov`, but returns Pearson's correlation coefficients.
Tensor corrcoef(const Tensor& observations, const CovarianceOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
