// Reductions along fibers and across them. Sums have the order that functions/sums.h states.
#pragma once

#include "cpu/kernels/fibers.h"
#include "cpu/kernels/fold_loops.h"
#include "cpu/kernels/keys.h"

namespace fibril::fibers {

/// One result of `dtype` for each fiber. If the fold needs them, `positions` has each entry's place
/// among its fiber's cells, as uint64. O(fibers + entries).
Array fold_along(const Array& starts, const Array& values, const cpu::Fold& fold, Dtype dtype,
                 const Array& positions = {});

/// The same where fiber f has cells[f] cells, stored or not. Those numbers are int64.
Array fold_ragged(const Array& starts, const Array& values, const Array& cells,
                  const cpu::Fold& fold, Dtype dtype);

/// One result for each key below `extent`, which fits int32. The keys may come in any order.
/// O(extent + entries).
Array fold_across(const Keys& keys, std::int64_t extent, const Array& values, const cpu::Fold& fold,
                  Dtype dtype);

}  // namespace fibril::fibers
