// The step that every reduction ends in.
#pragma once

#include <fibril/reduce.h>

#include "functions/reduction.h"

namespace fibril {

/// Folds the tensor's cells along `options.axes`, to `options.dtype`, which must be set.
Tensor run_reduction(Reduction reduction, const Tensor& tensor, const VarianceOptions& options);

}  // namespace fibril
