// Reductions over the cells that a mask selects.
//
// The selected entries are reduced, and the selected cells that are not stored are only counted. So
// a mask that is broadcast, or true nearly everywhere, costs no more than its own entries.
#pragma once

#include <fibril/reduce.h>

#include "functions/reduction.h"

namespace fibril {

/// The options' dtype must be set. Without a mask, every cell is selected.
Tensor reduce_selected(Reduction reduction, const Tensor& tensor, const VarianceOptions& options,
                       const std::optional<Scalar>& initial);

}  // namespace fibril
