// The product of two sparse operands, row by row (Gustavson, 1978).
#pragma once

#include <cstdint>
#include <span>

#include "core/parallel.h"
#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// The operands of a product. Each result row is the sum of the right operand's fibers that a row
/// of the left operand selects and scales.
struct SparseProduct {
  Array left_starts;  ///< Where each row's entries start, as int64.
  /// For each left entry, the range of right entries that it multiplies.
  std::span<const Range> fibers;
  Array left_values;  ///< The left and right values have the same wide dtype.
  Array right_values;
  Array right_columns;  ///< The column of each right entry, in 4 or 8 bytes.
  std::int64_t column_count;
};

struct ProductRows {
  Array starts;
  Array columns;
  Array values;
};

/// The product's rows, with sorted columns. The entries are counted first, so that the result is
/// allocated at its exact size. O(rows + multiplications * log(columns)), plus a `ColumnSet` for
/// each task.
ProductRows multiply_sparse(const SparseProduct& product);

}  // namespace fibril::cpu
