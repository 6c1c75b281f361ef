// The assemble stage: from entries to the arrays of any format.
#pragma once

#include <fibril/scalar.h>

#include <optional>

#include "core/tensor.h"
#include "cpu/entries.h"

namespace fibril::cpu {

/// How far the entries follow the order of the layout's levels.
enum class Sorted : std::uint8_t {
  fully,
  above_dense_levels,  ///< Down to the last level that is not dense, which is all that is needed.
};

/// `entries` has a column for each of the layout's levels, and names each cell at most once. Dense
/// levels are padded with the fill. Whatever `entries` can share is not copied.
Arrays assemble_levels(const Entries& entries, const Layout& layout, const Scalar& fill,
                       Sorted sorted);

/// The same for a layout of dense levels only, into cells that already hold the fill.
void assemble_dense(const Entries& entries, const Layout& layout, void* cells);

}  // namespace fibril::cpu
