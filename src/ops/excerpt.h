// Selecting from a mapped file without reading all of it.
#pragma once

#include <fibril/tensor.h>

#include "plan/region.h"

namespace fibril {

/// A tensor that equals `tensor` inside the region. If `tensor` is mapped and the region touches
/// little of it, the result is a checked copy of that part. Otherwise it is `tensor` itself.
Tensor excerpt_for(const Tensor& tensor, const Region& region);

}  // namespace fibril
