// The product of some entries with any number of dense arrays, in one pass: SpMV, SpMM, TTM, MTTKRP
// and their relatives.
#pragma once

#include "backend/dense_product.h"
#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// The product as a row-major dense array, for entries that are sorted by result row. O(result
/// cells + entries * factors * cells of the free indices).
Array multiply_rows(const Entries& entries, const DenseProduct& product);

/// Like `multiply_rows`, but for entries in any order. They are cut into `chunk_count` chunks, each
/// of which sums into its own copy of the result. That adds O(chunk_count * result cells).
Array multiply_chunks(const Entries& entries, const DenseProduct& product, int chunk_count);

}  // namespace fibril::cpu
