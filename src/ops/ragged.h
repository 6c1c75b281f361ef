// Reductions in which each result covers a different number of cells, as with groups or a mask.
#pragma once

#include "core/tensor.h"
#include "functions/reduction.h"

namespace fibril {

/// Reduces all but the first `kept` axes. `cells` holds the number of cells of each result as
/// int64, and broadcasts to the kept axes. Each result reduces its entries, and the fill for the
/// rest of its cells. The reduction may be a sum, a product or a variance. It may be a mean only if
/// the fill is not zero.
Tensor reduce_ragged(const Tensor& tensor, int kept, const Tensor& cells, Reduction reduction,
                     Dtype dtype);

}  // namespace fibril
