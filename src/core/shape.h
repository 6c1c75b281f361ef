// Checking shapes and axes.
#pragma once

#include <fibril/shape.h>

#include <cstdint>
#include <span>

#include "core/natural.h"

namespace fibril {

void check_rank(std::int64_t rank);
void check_shape(const Shape& shape);

/// The axis counted from the front.
int normalize_axis(int axis, int rank);

/// The product of extents that become one axis. Throws Overflow if no axis can be that long.
std::int64_t merged_extent(std::span<const std::int64_t> extents);

/// `shape` with its -1, if any, inferred. Throws unless it has as many cells as `source`.
Shape infer_shape(Shape shape, std::span<const std::int64_t> source);

}  // namespace fibril
