// Reading a region of a tensor.
#pragma once

#include "core/tensor.h"
#include "plan/region.h"

namespace fibril::cpu {

/// The region's cells, row-major, in a layout of as many.
Tensor read_region(const Tensor& tensor, const Region& region, Layout target);

}  // namespace fibril::cpu
