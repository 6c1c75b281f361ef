// Differences between neighbouring cells.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct DiffOptions {
  std::int64_t n = 1;  ///< How many times the difference is taken.
  int axis = -1;
  /// Cells to join before and after the tensor, ahead of taking differences. A tensor of rank 0 is
  /// broadcast to a whole slice.
  std::optional<Tensor> prepend{};
  std::optional<Tensor> append{};
};

/// Each cell minus the previous cell along the axis. For booleans, the result says whether the two
/// cells differ.
Tensor diff(const Tensor& tensor, const DiffOptions& options = {});

struct GradientOptions {
  double spacing = 1;
  /// The position of each slice along the axis. If given, the positions replace `spacing`.
  std::optional<ArrayView> positions{};
  int edge_order = 1;  ///< The order of the differences at the ends: 1 or 2.
};

/// Central differences along an axis, and one-sided ones at its ends. Integers give float64.
Tensor gradient(const Tensor& tensor, int axis, const GradientOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
