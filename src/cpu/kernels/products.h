// Products of fibers with dense rows, and with other fibers.
#pragma once

#include "cpu/kernels/blocks.h"
#include "cpu/kernels/number_types.h"
#include "cpu/kernels/totals.h"

namespace fibril::fibers {

/// Dense rows of `width` cells, of dtype `types.value`. The fibers' values are cast to that dtype
/// as they are read.
struct DenseRows {
  const void* cells;
  std::int64_t width;
  NumberTypes types;
};

/// Row f of the result is the sum, over the entries of fiber f, of the value times the row that its
/// coordinate names. This is CSR or BSR times a matrix. It allocates nothing, unless a fiber is
/// longer than a chunk or a row is very wide. O((fibers + stored cells) * width).
void gather_rows(const Blocks& source, const DenseRows& rows, const Destination& result);

/// Each entry of fiber f adds its value times row f to the row of the result that its coordinate
/// names. This is CSC or BSC times a matrix. O(fibers + stored cells * width + result cells).
void scatter_rows(const Blocks& source, const DenseRows& rows, const Destination& result);

/// The sparse product of two matrices, row by row. Each thread keeps one dense row of sums.
/// The operands have 32-bit indices, `right` is a table of sorted fibers, and both have the
/// result's dtype: float32, or a wide one. O(multiplications + the extent for each thread).
Fibers multiply(const Fibers& left, const Fibers& right);

}  // namespace fibril::fibers
