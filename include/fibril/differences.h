// Differences between neighbouring cells.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct DiffOptions {
  std::int64_t n = 1;  ///< How many times over.
  int axis = -1;
  /// Cells to join in front and behind first. One of rank 0 stands for a whole slice.
  std::optional<Tensor> prepend{};
  std::optional<Tensor> append{};
};

/// Each cell less the one before it. Booleans give whether the two differ.
Tensor diff(const Tensor& tensor, const DiffOptions& options = {});

struct GradientOptions {
  double spacing = 1;
  std::optional<ArrayView> positions{};  ///< In place of a spacing: one for each slice of the axis.
  int edge_order = 1;                    ///< The order of the differences at the ends: 1 or 2.
};

/// Central differences along an axis, and one-sided ones at its ends. Integers give float64.
Tensor gradient(const Tensor& tensor, int axis, const GradientOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
