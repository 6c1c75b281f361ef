// The assemble stage: from entries to the arrays of any format.
#pragma once

#include <fibril/scalar.h>

#include <optional>

#include "core/tensor.h"
#include "cpu/layout/entries/entries.h"
#include "plan/ordering.h"

namespace fibril::cpu {

/// `entries` has a column for each of the layout's levels, and names each cell at most once. Dense
/// levels are padded with the fill. Whatever `entries` can share is not copied.
Arrays assemble_levels(const Entries& entries, const Layout& layout, const Scalar& fill,
                       Sorted sorted);

/// Like `assemble_levels`, for a layout of dense levels only. `cells` must already hold the fill.
void assemble_dense(const Entries& entries, const Layout& layout, void* cells);

}  // namespace fibril::cpu
