// Running a fold over a tensor's entries.
#pragma once

#include <fibril/tensor.h>

#include "cpu/fold.h"

namespace fibril::cpu {

/// One result of `dtype` for each cell of the `kept` axes, with its axes in that order, as COO or
/// dense. Some entries may equal the fill. Nothing is sorted if the levels begin with those axes.
Tensor reduce(const Tensor& tensor, const Axes& kept, const Fold& fold, Dtype dtype);

}  // namespace fibril::cpu
