// The product of some entries with any number of dense arrays, in one pass: SpMV, SpMM, TTM, MTTKRP
// and their relatives.
#pragma once

#include <fibril/shape.h>

#include <vector>

#include "backend/cpu/entries/entries.h"

namespace fibril::cpu {

/// How far a step along each index moves in a dense array. It is 0 for one that the array lacks.
struct ProductStrides {
  Shape by_column;  ///< The indices that the entries have.
  Shape by_free;    ///< Those that only dense arrays have. The last stride is 0 or 1.
};

struct Factor {
  Array cells;
  ProductStrides strides;
};

/// For each entry and each value of the free indices, the entry times its cell in each factor is
/// added to its cell in the result. An entry's cells there are one row.
struct DenseProduct {
  /// All of one dtype: the wide dtype of the result, or float32 if that is float64.
  std::vector<Factor> factors;
  Shape free_extents;

  Dtype dtype;
  ProductStrides strides;
  std::int64_t rows;
  std::int64_t row_width;
};

/// For entries that come row by row.
Array multiply_rows(const Entries& entries, const DenseProduct& product);

/// For entries in any order, cut into chunks that each sum into a result of their own.
Array multiply_chunks(const Entries& entries, const DenseProduct& product, int chunk_count);

}  // namespace fibril::cpu
