// How an operation reaches a tensor's entries, decided from shapes, formats and counts alone.
#pragma once

#include <bit>
#include <optional>
#include <span>
#include <string_view>

#include "core/function_ref.h"
#include "core/layout.h"
#include "core/tuning.h"

namespace fibril {

/// Reports a decision, or a kernel that runs, to `tuning.trace`.
inline void trace(std::string_view step) {
  if (tuning.trace != nullptr) [[unlikely]] {
    tuning.trace(step);
  }
}

// What a format is like

/// Whether a level has one coordinate for each of its nodes, with no padding and no gaps.
inline bool lists_coordinates(const Level& level) {
  return level.kind == LevelKind::compressed || level.kind == LevelKind::singleton;
}

/// Whether the last level's positions are a table of the fibers' starts, as in CSR and CSC.
bool stores_fiber_starts(const Layout& layout);

bool is_csr(const Layout& layout);

/// Whether each level has one coordinate for each entry, as in COO.
bool is_lists(const Layout& layout);

/// Whether compressed levels follow any dense ones, as in CSR, DCSR and CSF.
bool is_tree(const Layout& layout);

/// Whether the first levels are these axes, in this order.
bool leads_with(const Layout& layout, const Axes& axes);

/// The same order of levels, as dense levels above one that is compressed.
Layout with_fiber_starts(const Layout& layout);

/// The layout without its pinned widths, or its order of levels as lists if it stores padding.
Layout without_padding(const Layout& layout);

/// The unblocked layout with the same order of axes, such as CSR for BSR.
Layout without_blocks(const Layout& layout);

/// The number of cells of all levels but the last. Returns nothing if the tensor has no cells, if
/// it has blocks or padding, or if the number does not fit int64.
std::optional<std::int64_t> fiber_count(const Layout& layout);

// Tables

/// Whether a kernel may set up a table of that length for that many entries. Time and memory then
/// still follow the entries, and the length fits int32.
bool is_worth_a_table(std::int64_t length, std::int64_t entries);

/// Whether to give a fiber to every cell of the first `split` levels. Otherwise only the fibers
/// that are stored are listed.
bool affords_table(const Layout& layout, int split, std::int64_t entries);

/// Whether a reduction of entries in another order should keep a total for each cell of that shape.
/// Otherwise it sorts them.
bool affords_totals(const Shape& kept, std::int64_t entries);

/// Whether a sparse product may give each thread a dense row of that extent. The part of the row in
/// use should fit in cache. If both operands are local, as bands and meshes are, that holds for a
/// row of any length, but the smaller operand must then have enough entries to repay setting it up.
bool affords_dense_row(std::int64_t extent, std::int64_t left_entries, std::int64_t right_entries,
                       FunctionRef<bool()> are_local);

/// Whether the entries, the fibers and the last level can all be numbered in 32 bits.
bool fits_32_bits(const Layout& layout, std::int64_t entries);

// Merging

constexpr int coordinate_bits(std::int64_t size) {
  return size <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size - 1)));
}

/// The fewest outer levels such that the coordinates of the remaining levels fit a key of two
/// words.
int split_for_keys(std::span<const std::int64_t> sizes);

/// A merge splits before the last level where fibers hold several entries each. A scattered tensor
/// splits as high as it can, and becomes long fibers of packed keys.
int split_for_merging(const Layout& layout, std::int64_t entries);

// Moving entries. Selections, joins and changes of layout copy the fibers of a table where they
// can, and else take the layout pipeline.

/// Whether an operand of a product is so much smaller than the other that it should be the operand
/// to reorder.
constexpr bool is_far_smaller(std::int64_t entries, std::int64_t others) {
  return entries < others / 4;
}

/// The kernel for reading or making a tensor of this layout with that many entries.
Kernel kernel_for(const Layout& layout, std::int64_t entries);

/// The kernel for a change between these layouts. `fibers` can change the kinds of levels, or swap
/// a matrix's two levels, as from CSR to CSC.
Kernel kernel_for(const Layout& source, const Layout& target, std::int64_t entries);

/// Whether the layout is a matrix of whole dense blocks in compressed fibers, as BSR and BSC are,
/// and every index fits 32 bits.
bool has_block_fibers(const Layout& layout, std::int64_t entries);

// Products

/// The axis that the fibers run along: 1 for CSR and BSR, and 0 for CSC. Requires a rank above 0.
inline int inner_axis_of(const Layout& layout) { return layout.levels()[layout.rank() - 1].axis; }

/// The kernel for a product with dense rows. `fibers` sums over the inner axis, or over all others.
Kernel kernel_for_rows(const Layout& layout, std::int64_t entries);

/// Whether the tensor is a table of fibers whose indices all fit 32 bits.
bool has_narrow_table(const Layout& layout, std::int64_t entries);

/// Whether a matrix has, or can cheaply be given, such a table with one fiber for each coordinate
/// of `axis`. Axis 0 asks for rows, and axis 1 for columns.
bool has_fibers_by(int axis, const Layout& matrix, std::int64_t entries);

}  // namespace fibril
