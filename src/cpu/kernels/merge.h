// Merging the entries of two tensors, which is what an element-wise operation on them does.
#pragma once

#include <fibril/scalar.h>

#include <optional>
#include <span>

#include "core/function_ref.h"
#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Canonical entries, split anywhere. The inner coordinates of an entry fit 126 bits together.
struct SplitEntries {
  Outline outline;
  std::vector<Array> inner;  ///< A column for each level below the split.
  Array values;
};

struct MergeSide {
  SplitEntries entries;

  /// What the side shows where it stores nothing. Only the right side may lack it, and then shows
  /// the left side's value.
  std::optional<Scalar> fill;

  bool keeps_own = true;  ///< If not, the cells that only this side stores may be left out.
};

/// Computes `count` results from two aligned runs of values.
using MergeLoop =
    FunctionRef<void(const void* left, const void* right, void* results, std::int64_t count)>;

/// The union of two patterns, with values of `dtype` from the loop. The sides have the same split
/// of levels with these sizes, both or neither are tables, and their values have one width.
/// O(fibers + entries).
SplitEntries merge(MergeSide left, MergeSide right, std::span<const std::int64_t> sizes,
                   Dtype dtype, MergeLoop loop);

/// The union of two patterns whose values are both int32 or both int64. The entries have the left
/// side's values, and the array has the right side's.
std::pair<SplitEntries, Array> pair_up(MergeSide left, MergeSide right,
                                       std::span<const std::int64_t> sizes);

/// Each entry's coordinate on every level. `sizes` has the size of each level.
std::vector<Array> columns_of(const SplitEntries& entries, std::span<const std::int64_t> sizes);

}  // namespace fibril::fibers
