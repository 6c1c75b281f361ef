// How the coordinates of one layout's levels become those of another's.
#pragma once

#include <cstdint>
#include <vector>

#include "core/layout.h"
#include "core/tuning.h"

namespace fibril {

/// Reads the input columns as the digits of one flat index, most significant first, and writes that
/// index out in the digits of the output columns. With no inputs, the index is zero.
struct Regroup {
  std::vector<int> inputs;
  std::vector<int> outputs;
  Arithmetic arithmetic;
};

/// A program over numbered columns of coordinates. The source's levels are the first columns. Each
/// other column is written by one step, and no column is used twice.
struct Remap {
  int source_columns = 0;
  std::vector<std::int64_t> extents;  ///< By column.
  std::vector<Regroup> steps;
  std::vector<int> results;  ///< The column of each target level.
};

/// The layouts must have equally many cells, which `order` pairs up.
///
/// The whole index is never flattened. Both shapes are cut wherever their running products agree,
/// and each group of axes is converted on its own. A level that passes through takes no step.
Remap plan_remap(const Layout& source, const Layout& target, Order order);

}  // namespace fibril
