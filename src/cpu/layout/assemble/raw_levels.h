// Taking in level arrays that someone else laid out.
#pragma once

#include <fibril/create.h>

#include <span>

#include "core/tensor.h"

namespace fibril::cpu {

/// Throws unless each level has the arrays that it needs, and they are as long as it needs.
void check_lengths(const Layout& layout, std::span<const LevelViews> levels, ArrayView values);

/// Checks every length, position and coordinate, and copies or borrows the arrays. The result is
/// safe to read, but may be unsorted or repeat cells.
Arrays adopt_levels(const Layout& layout, std::span<const LevelViews> levels, ArrayView values,
                    const AssembleOptions& options);

/// Throws unless the arrays are fit to be a tensor's as they are.
void check_stored(const Layout& layout, const Arrays& arrays);

/// Only those checks of `check_stored` that read no element: lengths and dtypes.
void check_stored_lengths(const Layout& layout, const Arrays& arrays);

/// The error for arrays that were to be borrowed, but need a copy.
[[noreturn]] void refuse_to_copy(std::string_view reason);

/// Whether the coordinates strictly increase under every parent.
bool is_canonical(const Layout& layout, const Arrays& arrays);

}  // namespace fibril::cpu
