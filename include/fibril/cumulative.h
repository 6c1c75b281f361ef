// Running totals along an axis. A result has the tensor's fill, and stores each cell that differs
// from it, so most are far larger than their operand. One that cannot fit is refused at once.
#pragma once

#include <fibril/tensor.h>

#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct CumulativeOptions {
  std::optional<Dtype> dtype{};  ///< Of the result. The values are cast to it first.
};

Tensor cumsum(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cumprod(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cummin(const Tensor& tensor, int axis, const CumulativeOptions& options = {});
Tensor cummax(const Tensor& tensor, int axis, const CumulativeOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
