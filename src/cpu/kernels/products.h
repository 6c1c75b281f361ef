// Products of fibers with dense rows, and with other fibers.
#pragma once

#include "cpu/kernels/blocks.h"
#include "cpu/kernels/number_types.h"
#include "cpu/kernels/totals.h"

namespace fibril::fibers {

/// Rows of `width` cells of `types.value`. The fibers' values are cast to that as they are read.
struct DenseRows {
  const void* cells;
  std::int64_t width;
  NumberTypes types;
};

/// Row f of the result is the sum, over the entries of fiber f, of the value times the row that its
/// coordinate names. This is CSR or BSR times a matrix. It allocates nothing, unless a fiber is
/// longer than a chunk or a row is very wide.
void gather_rows(const Blocks& source, const DenseRows& rows, const Destination& result);

/// Each entry of fiber f adds its value times row f to the row of the result that its coordinate
/// names. This is CSC or BSC times a matrix.
void scatter_rows(const Blocks& source, const DenseRows& rows, const Destination& result);

/// `gather_rows` where the rows are fibers too (Gustavson, 1978). Each thread takes a dense row of
/// the result. The operands are narrowed, `right` is a table, and both have the result's dtype:
/// float32, or a wide one. O(multiplications + the extent for each thread).
Fibers multiply(const Fibers& left, const Fibers& right);

}  // namespace fibril::fibers
