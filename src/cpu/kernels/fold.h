// Reductions along fibers and across them. Sums have the order that functions/sums.h states.
#pragma once

#include "cpu/kernels/fibers.h"
#include "cpu/kernels/fold_loops.h"
#include "cpu/kernels/keys.h"

namespace fibril::fibers {

/// Reduces each fiber's values to one result of `dtype`. Only a fold that needs positions reads
/// `positions`. O(fibers + entries).
Array fold_along(const Array& starts, const Array& values, const cpu::Fold& fold, Dtype dtype,
                 cpu::Positions positions = {});

/// Like `fold_along`, but fiber f has cells[f] cells, stored or not. `cells` is int64.
/// O(fibers + entries).
Array fold_ragged(const Array& starts, const Array& values, const Array& cells,
                  const cpu::Fold& fold, Dtype dtype);

/// Reduces the values by key, giving one result of `dtype` for each key below `extent`. The keys
/// may come in any order, and `extent` must fit int32. O(extent + entries).
Array fold_across(const Keys& keys, std::int64_t extent, const Array& values, const cpu::Fold& fold,
                  Dtype dtype);

}  // namespace fibril::fibers
