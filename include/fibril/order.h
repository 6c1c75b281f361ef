// Sorting cells, and their order statistics. Unstored cells count, however many there are. As in
// NumPy, NaN comes last, and complex numbers go by their real parts first.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

struct SortOptions {
  int axis = -1;
  bool descending = false;
};

/// Sorts along an axis. The result keeps every entry, and its format follows the rules for
/// element-wise results.
Tensor sort(const Tensor& tensor, const SortOptions& options = {});

/// Where each cell of the sorted tensor came from, as int64 in the "dense" format. Equal cells stay
/// in their order.
Tensor argsort(const Tensor& tensor, const SortOptions& options = {});

struct MedianOptions {
  std::optional<Axes> axes{};  ///< By default, all.
  bool keepdims = false;
  bool skip_nan = false;
};

Tensor median(const Tensor& tensor, const MedianOptions& options = {});

/// NumPy's methods of these names.
enum class QuantileMethod : std::uint8_t {
  linear,
  lower,
  higher,
  nearest,
  midpoint,
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
};

struct QuantileOptions {
  std::optional<Axes> axes{};
  bool keepdims = false;
  bool skip_nan = false;
  QuantileMethod method = QuantileMethod::linear;
  /// The result's dtype. By default it is the tensor's dtype, but float64 where integers are
  /// interpolated.
  std::optional<Dtype> dtype{};
};

/// Returns one tensor for each quantile in `q`. Quantiles run from 0 to 1.
std::vector<Tensor> quantile(const Tensor& tensor, const std::vector<double>& q,
                             const QuantileOptions& options = {});

/// Like `quantile`, but `q` runs from 0 to 100.
std::vector<Tensor> percentile(const Tensor& tensor, std::vector<double> q,
                               const QuantileOptions& options = {});

/// Whether `searchsorted` returns the first or the last insertion point that keeps the order.
enum class Side : std::uint8_t { left, right };

/// Where each cell of `values` would go in an ascending vector, as int64.
Tensor searchsorted(const Tensor& sorted, const Tensor& values, Side side = Side::left);

}  // namespace fibril
#pragma GCC visibility pop
