// Joining tensors, repeating them, and taking their diagonals and triangles, as NumPy does.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <vector>

namespace fibril {

/// The result has the first's fill, so the unstored cells of a tensor with another become entries.
Tensor concatenate(const std::vector<Tensor>& tensors, int axis = 0);

/// Stores each entry as often as it is repeated.
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

struct DiagonalOptions {
  std::int64_t offset = 0;
  int axis1 = 0;
  int axis2 = 1;
};

/// The two axes go, and their diagonal becomes the last.
Tensor diagonal(const Tensor& tensor, const DiagonalOptions& options = {});

/// Zero above, or below, a diagonal of the last two axes. The result's fill is zero.
Tensor tril(const Tensor& tensor, std::int64_t offset = 0);
Tensor triu(const Tensor& tensor, std::int64_t offset = 0);

}  // namespace fibril
