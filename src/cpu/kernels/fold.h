// Reductions along and across fibers. Each gives one result of `dtype` for every cell.
#pragma once

#include "cpu/kernels/fibers.h"
#include "cpu/kernels/fold_loops.h"

namespace fibril::fibers {

/// One result for each run of values, from starts[r] to starts[r + 1].
Array fold_along(const Array& starts, const Array& values, const cpu::Fold& fold, Dtype dtype);

/// One result for each coordinate of the last level.
Array fold_across(const Array& inner, std::int64_t extent, const Array& values,
                  const cpu::Fold& fold, Dtype dtype);

}  // namespace fibril::fibers
