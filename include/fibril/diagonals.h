// Matrices made of diagonals. Those above the main one have positive offsets.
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

}  // namespace fibril
#pragma GCC visibility pop
