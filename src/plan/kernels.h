// Which kernels an operation runs on, from shapes, formats and counts.
#pragma once

#include <optional>

#include "core/layout.h"
#include "core/tuning.h"

namespace fibril {

/// The cells of all levels but the last, if the layout can be seen as that many fibers: its last
/// level lists coordinates, nothing is blocked or pinned, and every index fits 32 bits.
std::optional<std::int64_t> fiber_count(const Layout& layout);

/// Whether the last level's positions are the fibers' starts, as in CSR and CSC.
bool stores_fiber_starts(const Layout& layout);

bool is_csr(const Layout& layout);

/// Whether one level lists each entry's fiber, as in a COO matrix.
bool lists_fibers(const Layout& layout);

/// The same order of levels, so that it stores the fibers' starts.
Layout with_fiber_starts(const Layout& layout);

/// Whether a kernel may set up a table of that length for that many entries. Time and memory then
/// still follow the entries.
bool is_worth_a_table(std::int64_t length, std::int64_t entries);

/// Whether an operand of a product is so small that it is the one to reorder, and not the other.
constexpr bool is_far_smaller(std::int64_t entries, std::int64_t others) {
  return entries < others / 4;
}

/// For reading, or for making, a tensor of this layout with that many entries.
Kernel kernel_for(const Layout& layout, std::int64_t entries);

/// Whether it is a matrix of whole dense blocks in compressed fibers, as BSR and BSC are, and every
/// index fits 32 bits.
bool has_block_fibers(const Layout& layout, std::int64_t entries);

/// The layout whose plain fibers run as these fibers of blocks do: CSR for BSR.
Layout without_blocks(const Layout& layout);

/// For a change between these layouts. Fibers take a matrix to one of the same shape.
Kernel kernel_for(const Layout& source, const Layout& target, std::int64_t entries);

}  // namespace fibril
