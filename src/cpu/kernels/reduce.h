// Running a fold over a tensor's entries.
#pragma once

#include <fibril/tensor.h>

#include "cpu/kernels/fold_loops.h"
#include "plan/summation.h"

namespace fibril::cpu {

struct Reduced {
  Tensor tensor;
  bool has_fills;  ///< Whether any entry equals the fill.
};

/// One result of `dtype` for each cell of the `kept` axes, with its axes in that order, as COO or
/// dense. Nothing is sorted if the levels begin with those axes.
Reduced reduce(const Tensor& tensor, const Axes& kept, const Fold& fold, Dtype dtype);

/// Where that cuts its sums.
Summation summation_of(const Tensor& tensor, const Axes& kept, const Fold& fold);

}  // namespace fibril::cpu
