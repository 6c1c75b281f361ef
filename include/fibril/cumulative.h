// Running totals along an axis. A result has the tensor's fill, and stores each cell that differs
// from it, so most results are far larger than their operand. A result that cannot fit in memory is
// refused at once.
#pragma once

#include <fibril/tensor.h>

#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct CumulativeOptions {
  std::optional<Dtype> dtype{};  ///< The result's dtype. The values are cast to it first.
  bool skip_nan = false;         ///< A sum takes NaN as 0, and a product takes it as 1.
  bool include_initial = false;  ///< Prepends a 0 to a sum, or a 1 to a product.
};

Tensor cumsum(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cumprod(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cummin(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cummax(const Tensor& tensor, int axis, const CumulativeOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
