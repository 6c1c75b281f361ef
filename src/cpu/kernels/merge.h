// Merging the fibers of two tensors, which is what an element-wise operation on them does.
#pragma once

#include "core/function_ref.h"
#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

struct MergeSide {
  Fibers fibers;
  Scalar fill;
  bool keeps_own;  ///< If not, the cells that only this side stores may be left out.
};

/// Computes `count` results from two aligned runs of values.
using MergeLoop =
    FunctionRef<void(const void* left, const void* right, void* results, std::int64_t count)>;

/// The sides' values have one width. The loop sees a side's fill where that stores nothing.
Fibers merge(const MergeSide& left, const MergeSide& right, Dtype dtype, MergeLoop loop);

}  // namespace fibril::fibers
