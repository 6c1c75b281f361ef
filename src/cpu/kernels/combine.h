// Merging groups of fibers, and reducing the entries of a group that have the same coordinate.
#pragma once

#include "cpu/kernels/fibers.h"
#include "cpu/kernels/fold_loops.h"

namespace fibril::fibers {

/// Returns `count` fibers, where source fiber f is merged into fiber owners[f]. `owners` is int64.
/// The source is a table with 32-bit indices, whose coordinates may repeat and be in any order.
/// Values that meet in a cell are folded in source order, and the cell is dropped if its result
/// equals that of an empty fold. O(source fibers + count + entries).
Fibers combine(const Fibers& source, const Array& owners, std::int64_t count, const cpu::Fold& fold,
               Dtype dtype);

}  // namespace fibril::fibers
