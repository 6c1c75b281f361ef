// Diagonals and triangles. Diagonals above the main one have positive offsets.
#pragma once

#include <fibril/create.h>

#include <cstdint>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// A matrix with ones on the diagonal at `offset`, and zeros elsewhere.
Tensor eye(std::int64_t rows, std::int64_t columns, std::int64_t offset,
           const CreateOptions& options = {});

/// A matrix with the given diagonals. Each array holds a value for each cell of its diagonal, or a
/// single value for the whole diagonal. Zeros are not stored. By default the dtype is the common
/// dtype of the arrays.
Tensor diags(const std::vector<ArrayView>& diagonals, const std::vector<std::int64_t>& offsets,
             const Shape& shape, const CreateOptions& options = {});

struct DiagonalOptions {
  std::int64_t offset = 0;  ///< Positive above the main diagonal.
  int axis1 = 0;
  int axis2 = 1;
};

/// Removes `axis1` and `axis2`, and appends their diagonal as the last axis.
Tensor diagonal(const Tensor& tensor, const DiagonalOptions& options = {});

/// `tril` zeroes the cells above a diagonal of the last two axes, and `triu` zeroes the cells below
/// it. The result's fill is zero.
Tensor tril(const Tensor& tensor, std::int64_t offset = 0);
Tensor triu(const Tensor& tensor, std::int64_t offset = 0);

/// The sum along a diagonal. `dtype` means what it does for `sum`.
Tensor trace(const Tensor& tensor, const DiagonalOptions& options = {},
             std::optional<Dtype> dtype = {});

/// Given a matrix, returns its diagonal at `offset`. Given a vector, returns a square matrix with
/// the vector on that diagonal and zeros elsewhere.
Tensor diag(const Tensor& tensor, std::int64_t offset = 0);

}  // namespace fibril
#pragma GCC visibility pop
