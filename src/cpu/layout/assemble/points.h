// Making a tensor of points that each bring a row of values, and noting where each value went.
#pragma once

#include <fibril/create.h>

#include "core/tensor.h"

namespace fibril::cpu {

/// `coords` gives each point's coordinates on the target's first axes. `values` has a row for each
/// point, with the cells of the remaining axes, if any. Unless `inverse` is null, inverse[i] is set
/// to the position of value i among the result's entries.
Tensor build_points(const std::vector<ArrayView>& coords, ArrayView values, const Layout& target,
                    const Scalar& fill, Duplicates rule, std::int64_t* inverse);

}  // namespace fibril::cpu
