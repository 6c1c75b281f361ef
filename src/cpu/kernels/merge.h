// Merging the entries of two tensors, which is what an element-wise operation on them does.
#pragma once

#include <fibril/scalar.h>

#include <optional>
#include <span>

#include "core/function_ref.h"
#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Canonical entries, split into outer and inner levels at any level. The inner coordinates of an
/// entry must fit 126 bits together.
struct SplitEntries {
  Outline outline;
  std::vector<Array> inner;  ///< A column for each level below the split.
  Array values;
};

struct MergeSide {
  SplitEntries entries;

  /// The side's value in the cells that it does not store. Only the right side may have no fill,
  /// and it then takes the left side's value in those cells.
  std::optional<Scalar> fill;

  bool keeps_own = true;  ///< If false, the cells that only this side stores may be left out.
};

/// Computes `count` results from two aligned runs of values.
using MergeLoop =
    FunctionRef<void(const void* left, const void* right, void* results, std::int64_t count)>;

/// The union of two patterns, with values of `dtype` that the loop computes. `sizes` has the size
/// of each level. The sides must have the same split and values of the same width, and either both
/// or neither must be tables. O(fibers + entries).
SplitEntries merge(MergeSide left, MergeSide right, std::span<const std::int64_t> sizes,
                   Dtype dtype, MergeLoop loop);

/// The union of two patterns whose values are both int32 or both int64. The returned entries have
/// the left side's values, and the returned array has the right side's. O(fibers + entries).
std::pair<SplitEntries, Array> pair_up(MergeSide left, MergeSide right,
                                       std::span<const std::int64_t> sizes);

/// Each entry's coordinate on every level. `sizes` has the size of each level.
/// O(fibers + entries * outer levels).
std::vector<Array> columns_of(const SplitEntries& entries, std::span<const std::int64_t> sizes);

}  // namespace fibril::fibers
