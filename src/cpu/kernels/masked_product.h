// A product of two sparse matrices at the entries of a third.
#pragma once

#include "backend/sampling.h"
#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// All are narrowed tables, and the mask and `left` are rows. The operands have one dtype, float32
/// or a wide one, and the sums are wide. Terms are added in the order of the summed axis, so both
/// ways give the same bits. Each thread takes 12 bytes for every 64 cells of a row.

/// `right` is rows too: each entry of `left` scales one, of which the mask's columns are kept.
Samples sample_by_rows(const Fibers& mask, const Fibers& left, const Fibers& right);

/// `right` is columns: each entry of the mask is the dot product of a row and a column.
Samples sample_by_dots(const Fibers& mask, const Fibers& left, const Fibers& right);

}  // namespace fibril::fibers
