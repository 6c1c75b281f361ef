// Pooling fibers, and folding together the entries that then have the same coordinate.
#pragma once

#include "cpu/kernels/fibers.h"
#include "cpu/kernels/fold_loops.h"

namespace fibril::fibers {

/// Fiber f becomes part of fiber owners[f], of which there are `count`. The owners are int64. The
/// source is a narrowed table, whose coordinates may repeat, in any order. Each result folds its
/// values in the order of the source, and is dropped if it equals the result of folding nothing.
Fibers combine(const Fibers& source, const Array& owners, std::int64_t count, const cpu::Fold& fold,
               Dtype dtype);

}  // namespace fibril::fibers
