// How much of the source's order survives a remap. After Mueller, Ahrens, Chou, Kjolstad and
// Amarasinghe, "Sparse Tensor Transpositions" (2020), extended from permutations to regroupings.
#pragma once

#include "plan/remap.h"

namespace fibril {

/// What entries lack of the target's order: a stable sort on levels [0, unsettled) completes it,
/// and never moves an entry out of its fiber of levels [0, sorted).
struct Ordering {
  int sorted = 0;
  int unsettled = 0;

  bool is_complete() const { return sorted >= unsettled; }
};

/// For entries that are sorted in the order of the source's levels.
Ordering plan_ordering(const Remap& remap);

}  // namespace fibril
