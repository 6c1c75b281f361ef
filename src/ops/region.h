// The cells that a list of indices picks.
#pragma once

#include <fibril/indexing.h>

#include <vector>

#include "cpu/affine_entries.h"
#include "cpu/selection.h"

namespace fibril {

struct Region {
  /// Checks the indices against the shape.
  Region(const Shape& source, const std::vector<Index>& indices);

  /// The arrays' axis, if there are any, and then the sliced ones.
  Shape shape() const;

  /// An axis's map from the source's coordinates to those within its window, and back.
  cpu::Affine inward(int axis) const;
  cpu::Affine outward(int axis) const;

  Shape source_shape;
  std::vector<cpu::Window> windows;  ///< By axis. An array's is its whole axis.
  std::vector<bool> runs_backwards;

  Axes sliced_axes;
  Axes array_axes;
  std::vector<Array> arrays;  ///< Of int64, with no index negative.
};

}  // namespace fibril
