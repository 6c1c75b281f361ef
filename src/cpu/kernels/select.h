// Reading a region of a tensor.
#pragma once

#include "core/tensor.h"
#include "plan/region.h"

namespace fibril::cpu {

/// The region's cells in row-major order, as a tensor with the layout `target`, which has the same
/// number of cells. Costs a pass over the entries that the windows may hold, a search for each
/// pick, and a sort or a change of layout where the order does not already suit.
Tensor read_region(const Tensor& tensor, const Region& region, Layout target);

}  // namespace fibril::cpu
