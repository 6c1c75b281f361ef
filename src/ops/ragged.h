// Reductions in which each result stands for its own number of cells, as a group or a selection
// does.
#pragma once

#include "core/tensor.h"
#include "functions/reduction.h"

namespace fibril {

/// Reduces all but the first `kept` axes. `cells` holds int64, and broadcasts to those axes. Each
/// result is that of its entries, and of the fill for the rest of its cells. The reduction may be a
/// sum, a product or a variance, and a mean unless the fill is zero.
Tensor reduce_ragged(const Tensor& tensor, int kept, const Tensor& cells, Reduction reduction,
                     Dtype dtype);

}  // namespace fibril
