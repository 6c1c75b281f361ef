// Diagonals and triangles. Diagonals above the main one have positive offsets.
#pragma once

#include <fibril/create.h>

#include <cstdint>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// Ones on one diagonal.
Tensor eye(std::int64_t rows, std::int64_t columns, std::int64_t offset,
           const CreateOptions& options = {});

/// Each array has a value for each cell of its diagonal, or one for all. Zeros are not stored. By
/// default the dtype is the arrays' common one.
Tensor diags(const std::vector<ArrayView>& diagonals, const std::vector<std::int64_t>& offsets,
             const Shape& shape, const CreateOptions& options = {});

struct DiagonalOptions {
  std::int64_t offset = 0;  ///< Positive above the main diagonal.
  int axis1 = 0;
  int axis2 = 1;
};

/// The two axes go, and their diagonal becomes the last.
Tensor diagonal(const Tensor& tensor, const DiagonalOptions& options = {});

/// Zero above, or below, a diagonal of the last two axes. The result's fill is zero.
Tensor tril(const Tensor& tensor, std::int64_t offset = 0);
Tensor triu(const Tensor& tensor, std::int64_t offset = 0);

/// The sum along a diagonal.
Tensor trace(const Tensor& tensor, const DiagonalOptions& options = {});

/// A diagonal of a matrix, or the square matrix of zeros that has a vector there.
Tensor diag(const Tensor& tensor, std::int64_t offset = 0);

}  // namespace fibril
#pragma GCC visibility pop
