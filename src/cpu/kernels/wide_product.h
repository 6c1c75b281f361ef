// The product of two sparse operands, row by row (Gustavson, 1978).
#pragma once

#include <cstdint>
#include <span>

#include "core/parallel.h"
#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// Each row of the result is the sum of the right's fibers that a row of the left picks and scales.
struct SparseProduct {
  Array left_starts;              ///< Where each row's entries start, as int64.
  std::span<const Range> fibers;  ///< The right's entries that each of the left's meets.
  Array left_values;              ///< Both of one wide dtype.
  Array right_values;
  Array right_columns;  ///< Of 4 or 8 bytes.
  std::int64_t column_count;
};

struct ProductRows {
  Array starts;
  Array columns;
  Array values;
};

/// Counts the result's entries first, so that it allocates just those.
ProductRows multiply_sparse(const SparseProduct& product);

}  // namespace fibril::cpu
