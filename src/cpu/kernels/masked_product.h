// A product of two sparse matrices at the entries of a third.
#pragma once

#include "backend/sampling.h"
#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Both functions return a sum for each entry of the mask, and a flag for whether it has any term.
/// All three matrices are tables with 32-bit indices, and the fibers of the mask and of `left` are
/// rows. The operands have the same dtype, float32 or a wide one, and the sums are wide. Terms are
/// added in the order of the summed axis, so both functions give the same bits. Each thread takes
/// 12 bytes for every 64 cells of a row.

/// The fibers of `right` are rows. Each entry of `left` scales one such row, of which only the
/// mask's columns are kept. The cost is at most O(rows + entries + the full product's
/// multiplications).
Samples sample_by_rows(const Fibers& mask, const Fibers& left, const Fibers& right);

/// The fibers of `right` are columns, and each entry of the mask is the dot product of a row and a
/// column. The cost is at most O(rows + entries + the column's length for each entry of the mask).
Samples sample_by_dots(const Fibers& mask, const Fibers& left, const Fibers& right);

}  // namespace fibril::fibers
