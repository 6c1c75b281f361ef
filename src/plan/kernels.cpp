#include "plan/kernels.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/shape.h"

namespace fibril {
namespace {

constexpr std::int64_t largest_fiber_index = std::numeric_limits<std::int32_t>::max();

/// Kernels keep a few blocks as scratch, and a start for each row of a block.
constexpr std::int64_t largest_block = 1 << 16;

}  // namespace

bool stores_fiber_starts(const Layout& layout) {
  return layout.rank() > 0 && layout.levels().back().kind == LevelKind::compressed &&
         std::ranges::count(layout.levels(), LevelKind::dense, &Level::kind) ==
             layout.level_count() - 1;
}

bool is_csr(const Layout& layout) {
  const std::vector<Level>& levels = layout.levels();
  return levels.size() == 2 && layout.rank() == 2 && levels[0].axis == 0 &&
         levels[0].kind == LevelKind::dense && levels[1].kind == LevelKind::compressed;
}

bool is_lists(const Layout& layout) {
  const std::vector<Level>& levels = layout.levels();
  return levels.empty() ||
         (levels[0].kind == LevelKind::compressed &&
          std::ranges::count(levels, LevelKind::singleton, &Level::kind) == std::ssize(levels) - 1);
}

bool is_tree(const Layout& layout) {
  const std::vector<Level>& levels = layout.levels();
  const auto is_dense = [](const Level& level) { return level.kind == LevelKind::dense; };
  const auto is_branch = [](const Level& level) { return level.kind == LevelKind::compressed; };
  const auto first = std::ranges::find_if_not(levels, is_dense);
  return first != levels.end() && std::all_of(first, levels.end(), is_branch);
}

bool leads_with(const Layout& layout, const Axes& axes) {
  const auto is_axis = [](int axis, const Level& level) {
    return level.axis == axis && level.part == AxisPart::whole;
  };
  return std::ranges::equal(axes, std::span(layout.levels()).first(axes.size()), is_axis);
}

Layout with_fiber_starts(const Layout& layout) {
  Axes axes;
  for (const Level& level : layout.levels()) axes.push_back(level.axis);
  return {layout.shape(), listed_format(axes, layout.rank() - 1)};
}

Layout without_padding(const Layout& layout) {
  if (!fiber_count(layout)) return layout.as_lists();
  return {layout.shape(), layout.format().with_widths({})};
}

std::optional<std::int64_t> fiber_count(const Layout& layout) {
  if (layout.rank() == 0 || layout.is_blocked() || !lists_coordinates(layout.levels().back())) {
    return std::nullopt;
  }
  const std::span sizes(layout.level_sizes());
  const auto count = cell_count(sizes.first(sizes.size() - 1));
  return count != 0 && sizes.back() > 0 ? count : std::nullopt;
}

bool is_worth_a_table(std::int64_t length, std::int64_t entries) {
  const std::int64_t spare = tuning.forced_kernel == Kernel::fibers ? 1 << 16 : 1 << 10;
  return length < largest_fiber_index && length <= (4 * entries) + spare;
}

bool affords_table(const Layout& layout, int split, std::int64_t entries) {
  if (split == 0) return true;
  const std::span sizes(layout.level_sizes());
  const std::optional<std::int64_t> cells = cell_count(sizes.first(split));
  if (tuning.forced_kernel == Kernel::stream || !cells || std::ranges::count(sizes, 0) > 0) {
    return false;
  }
  if (std::ranges::count(std::span(layout.levels()).first(split), LevelKind::dense, &Level::kind) ==
      split) {
    return true;
  }
  // Several levels have to be flattened and later taken apart, which only fuller fibers repay.
  return is_worth_a_table(*cells, split == 1 || entries <= tuning.grain ? entries : entries / 8);
}

bool affords_totals(const Shape& kept, std::int64_t entries) {
  const std::int64_t cells = cell_count(kept).value_or(largest_fiber_index);
  return tuning.forced_kernel != Kernel::stream && cells > 0 &&
         is_worth_a_table(cells, kept.size() == 1 ? entries : entries / 8);
}

bool affords_dense_row(std::int64_t extent, std::int64_t left_entries, std::int64_t right_entries,
                       FunctionRef<bool()> are_local) {
  if (tuning.forced_kernel == Kernel::stream ||
      !is_worth_a_table(extent, left_entries + right_entries)) {
    return false;
  }
  return extent <= tuning.direct_columns / 64 ||
         (is_worth_a_table(extent, std::min(left_entries, right_entries)) && are_local());
}

bool fits_32_bits(const Layout& layout, std::int64_t entries) {
  return fiber_count(layout).value_or(largest_fiber_index) < largest_fiber_index &&
         std::max(entries, layout.level_sizes().back()) <= largest_fiber_index;
}

int split_for_keys(std::span<const std::int64_t> sizes) {
  int split = static_cast<int>(sizes.size());
  for (int bits = 0; split > 0; --split) {
    bits += coordinate_bits(sizes[split - 1]);
    if (bits > 2 * tuning.key_bits && split < std::ssize(sizes)) break;
  }
  return split;
}

int split_for_merging(const Layout& layout, std::int64_t entries) {
  constexpr std::int64_t fewest_in_a_fiber = 4;
  const int last = layout.level_count() - 1;
  const bool has_full_fibers =
      kernel_for(layout, entries) == Kernel::fibers &&
      (stores_fiber_starts(layout) ||
       is_worth_a_table(*fiber_count(layout), entries / 4 / fewest_in_a_fiber));
  return has_full_fibers ? last : split_for_keys(layout.level_sizes());
}

Kernel kernel_for(const Layout& layout, std::int64_t entries) {
  const bool has_table = tuning.forced_kernel != Kernel::stream && fiber_count(layout) &&
                         affords_table(layout, layout.rank() - 1, entries);
  return has_table ? Kernel::fibers : Kernel::stream;
}

bool has_block_fibers(const Layout& layout, std::int64_t entries) {
  if (layout.rank() != 2 || layout.level_count() != 4 || layout.format().widths() != Widths{} ||
      tuning.forced_kernel == Kernel::stream || entries > largest_fiber_index) {
    return false;
  }
  using enum LevelKind;
  const std::vector<Level>& levels = layout.levels();
  const auto tiles_its_axis = [&](const Level& level) {
    const std::int64_t extent = layout.shape()[level.axis];
    return level.part == AxisPart::floordiv && extent > 0 && extent < largest_fiber_index &&
           extent % level.block == 0;
  };
  return std::ranges::equal(levels, std::array{dense, compressed, dense, dense}, {},
                            &Level::kind) &&
         tiles_its_axis(levels[0]) && tiles_its_axis(levels[1]) &&
         levels[0].block * levels[1].block <= largest_block;
}

Kernel kernel_for_rows(const Layout& layout, std::int64_t entries) {
  if (has_block_fibers(layout, entries)) return Kernel::fibers;
  const bool is_narrow = layout.rank() > 0 && layout.level_sizes().back() <= largest_fiber_index;
  return is_narrow ? kernel_for(layout, entries) : Kernel::stream;
}

bool has_narrow_table(const Layout& layout, std::int64_t entries) {
  return kernel_for(layout, entries) == Kernel::fibers && fits_32_bits(layout, entries);
}

bool has_fibers_by(int axis, const Layout& matrix, std::int64_t entries) {
  return has_narrow_table(matrix, entries) &&
         (matrix.levels()[0].axis == axis || is_worth_a_table(matrix.shape()[axis], entries));
}

Layout without_blocks(const Layout& layout) {
  return {layout.shape(), listed_format({layout.levels()[0].axis, layout.levels()[1].axis}, 1)};
}

Kernel kernel_for(const Layout& source, const Layout& target, std::int64_t entries) {
  const auto is_plain = [&](const Layout& layout) {
    return kernel_for(layout, entries) == Kernel::fibers && (is_tree(layout) || is_lists(layout));
  };
  if (source.shape() != target.shape() || !is_plain(source) || !is_plain(target)) {
    return Kernel::stream;
  }
  const bool can_turn = source.rank() == 2 && fits_32_bits(source, entries);
  return can_turn || source.orders_like(target) ? Kernel::fibers : Kernel::stream;
}

}  // namespace fibril
