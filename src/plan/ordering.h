// How much of the source's order survives a remap. After Mueller, Ahrens, Chou, Kjolstad and
// Amarasinghe, "Sparse Tensor Transpositions" (2020), extended from permutations to regroupings.
#pragma once

#include <cstdint>

#include "plan/remap.h"

namespace fibril {

/// What entries lack of the target's order: a stable sort on levels [0, unsettled) completes it,
/// and never moves an entry out of its fiber of levels [0, sorted).
struct Ordering {
  int sorted = 0;
  int unsettled = 0;

  bool is_complete() const { return sorted >= unsettled; }
};

/// How far entries follow the order of a layout's levels.
enum class Sorted : std::uint8_t {
  fully,
  above_dense_levels,  ///< Down to the last level that is not dense, which is all that is needed.
};

/// Requires that the entries are sorted in the order of the source's levels.
Ordering plan_ordering(const Remap& remap);

}  // namespace fibril
