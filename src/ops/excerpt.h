// Selecting from a mapped file without reading all of it.
#pragma once

#include <fibril/tensor.h>

#include "plan/region.h"

namespace fibril {

/// A tensor that holds the same in this region: a checked copy of a small part of a mapped one, and
/// else the tensor itself.
Tensor excerpt_for(const Tensor& tensor, const Region& region);

}  // namespace fibril
