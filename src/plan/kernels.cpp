#include "plan/kernels.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/shape.h"

namespace fibril {
namespace {

constexpr std::int64_t largest_fiber_index = std::numeric_limits<std::int32_t>::max();

/// Kernels keep a few blocks as scratch, and a start for each row of one.
constexpr std::int64_t largest_block = 1 << 16;

}  // namespace

std::optional<std::int64_t> fiber_count(const Layout& layout) {
  if (layout.rank() == 0 || layout.is_blocked() || layout.format().widths() != Widths{}) {
    return std::nullopt;
  }
  const LevelKind last = layout.levels().back().kind;
  if (last != LevelKind::compressed && last != LevelKind::singleton) return std::nullopt;
  const std::span sizes(layout.level_sizes());
  const auto count = cell_count(sizes.first(sizes.size() - 1));
  const bool fits = count && *count < largest_fiber_index && sizes.back() <= largest_fiber_index;
  return fits && *count > 0 && sizes.back() > 0 ? count : std::nullopt;
}

bool stores_fiber_starts(const Layout& layout) {
  return layout.levels().back().kind == LevelKind::compressed &&
         std::ranges::count(layout.levels(), LevelKind::dense, &Level::kind) == layout.rank() - 1;
}

bool is_csr(const Layout& layout) {
  const std::vector<Level>& levels = layout.levels();
  return levels.size() == 2 && layout.rank() == 2 && levels[0].axis == 0 &&
         levels[0].kind == LevelKind::dense && levels[1].kind == LevelKind::compressed;
}

bool lists_fibers(const Layout& layout) {
  const Level& first = layout.levels()[0];
  return layout.rank() == 2 && first.kind == LevelKind::compressed && !first.unique;
}

Layout with_fiber_starts(const Layout& layout) {
  Axes axes;
  for (const Level& level : layout.levels()) axes.push_back(level.axis);
  return {layout.shape(), listed_format(axes, layout.rank() - 1)};
}

bool is_worth_a_table(std::int64_t length, std::int64_t entries) {
  const std::int64_t spare = tuning.forced_kernel == Kernel::fibers ? 1 << 16 : 1 << 10;
  return length < largest_fiber_index && length <= (4 * entries) + spare;
}

Kernel kernel_for(const Layout& layout, std::int64_t entries) {
  if (tuning.forced_kernel == Kernel::stream || entries > largest_fiber_index)
    return Kernel::stream;
  const std::optional<std::int64_t> count = fiber_count(layout);
  if (!count) return Kernel::stream;
  if (stores_fiber_starts(layout)) return Kernel::fibers;
  // Flattening several outer levels, and rebuilding them afterwards, costs more than a stream does.
  const bool is_cheap = layout.rank() <= 2 || entries <= tuning.grain || tuning.forced_kernel;
  return is_cheap && is_worth_a_table(*count, entries) ? Kernel::fibers : Kernel::stream;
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

Layout without_blocks(const Layout& layout) {
  return {layout.shape(), listed_format({layout.levels()[0].axis, layout.levels()[1].axis}, 1)};
}

Kernel kernel_for(const Layout& source, const Layout& target, std::int64_t entries) {
  const auto is_plain = [&](const Layout& layout) {
    return kernel_for(layout, entries) == Kernel::fibers &&
           (stores_fiber_starts(layout) || lists_fibers(layout));
  };
  if (source.shape() != target.shape() || !is_plain(source) || !is_plain(target)) {
    return Kernel::stream;
  }
  return source.rank() == 2 || source.orders_like(target) ? Kernel::fibers : Kernel::stream;
}

}  // namespace fibril
