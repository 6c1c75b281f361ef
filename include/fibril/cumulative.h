// Running totals along an axis. A result has the tensor's fill, and stores each cell that differs
// from it, so most are far larger than their operand. One that cannot fit is refused at once.
#pragma once

#include <fibril/tensor.h>

#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct CumulativeOptions {
  std::optional<Dtype> dtype{};  ///< Of the result. The values are cast to it first.
  bool skip_nan = false;         ///< A sum takes NaN as 0, and a product takes it as 1.
  bool include_initial = false;  ///< A sum starts with a 0 of its own, and a product with a 1.
};

Tensor cumsum(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cumprod(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cummin(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cummax(const Tensor& tensor, int axis, const CumulativeOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
