// Joining tensors and taking them apart, as NumPy does.
#pragma once

#include <fibril/diagonals.h>
#include <fibril/indexing.h>
#include <fibril/moves.h>
#include <fibril/products.h>

#include <cstdint>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// Joins tensors along an axis. If the first tensor's fill is zero, the result's fill is zero.
/// Otherwise it is the value that most unstored cells hold, or zero if no value has a majority.
/// Where a tensor's fill differs from the result's, its unstored cells become entries.
Tensor concatenate(const std::vector<Tensor>& tensors, int axis = 0);

/// Joins tensors of equal shape along a new axis. The fill is chosen as in `concatenate`.
Tensor stack(const std::vector<Tensor>& tensors, int axis = 0);

/// Joins along the first axis. A vector is one row.
Tensor vstack(const std::vector<Tensor>& tensors);

/// Joins along the second axis, or vectors end to end.
Tensor hstack(const std::vector<Tensor>& tensors);

/// Joins two tensors. Without an axis, both are flattened first.
Tensor append(const Tensor& tensor, const Tensor& values, std::optional<int> axis = {});

/// Joins rows of blocks. `std::nullopt` is a block of zeros, which needs a matrix in its row and
/// one in its column.
Tensor block(const std::vector<std::vector<std::optional<Tensor>>>& rows);

/// A COO matrix with these matrices along its diagonal, and zero elsewhere. A vector is one row.
Tensor block_diag(const std::vector<Tensor>& blocks);

/// Cuts an axis at these indices, which are interpreted like the ends of a slice.
std::vector<Tensor> split(const Tensor& tensor, const std::vector<std::int64_t>& cuts,
                          int axis = 0);

/// The slices along an axis, each without that axis.
std::vector<Tensor> unstack(const Tensor& tensor, int axis = 0);

}  // namespace fibril
#pragma GCC visibility pop
