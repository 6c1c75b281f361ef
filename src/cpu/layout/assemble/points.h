// Making a tensor of points that each bring a row of values, and noting where each value went.
#pragma once

#include <fibril/create.h>

#include "core/tensor.h"

namespace fibril::cpu {

/// The coordinates are for the target's first axes, and a row has the cells of its other axes, if
/// any. Unless `inverse` is null, it gets each value's place among the result's entries.
Tensor build_points(const std::vector<ArrayView>& coords, ArrayView values, const Layout& target,
                    const Scalar& fill, Duplicates rule, std::int64_t* inverse);

}  // namespace fibril::cpu
