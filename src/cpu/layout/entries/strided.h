// Reading a dense array in another order, or broadcast to a larger shape.
#pragma once

#include <fibril/array.h>
#include <fibril/shape.h>

#include "core/parallel.h"

namespace fibril::cpu {

/// For a range of the row-major cells of `shape`, the element of `from` at the sum of the cell's
/// coordinates times the strides. A stride of 0 broadcasts. If the elements already lie in that
/// order, they are shared. O(positions).
Array read_strided(const Array& from, const Shape& shape, const Shape& strides, Range positions);

}  // namespace fibril::cpu
