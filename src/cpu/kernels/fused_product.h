// The product of some entries with any number of dense arrays, in one pass: SpMV, SpMM, TTM, MTTKRP
// and their relatives.
#pragma once

#include "backend/dense_product.h"
#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// For entries that come row by row.
Array multiply_rows(const Entries& entries, const DenseProduct& product);

/// For entries in any order, cut into chunks that each sum into a result of their own.
Array multiply_chunks(const Entries& entries, const DenseProduct& product, int chunk_count);

}  // namespace fibril::cpu
