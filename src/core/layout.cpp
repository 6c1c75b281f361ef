#include "core/layout.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/errors.h"
#include "core/parallel.h"
#include "core/shape.h"
#include "core/value_pins.h"

namespace fibril {
namespace {

std::int64_t size_of(const Level& level, std::int64_t extent) {
  if (level.part == AxisPart::whole) return extent;
  return level.part == AxisPart::mod ? level.block : ceil_div(extent, level.block);
}

std::int64_t largest_index(Dtype dtype) {
  return visit_integer(dtype, []<class T>() {
    constexpr std::uint64_t limit = std::numeric_limits<std::int64_t>::max();
    return static_cast<std::int64_t>(std::min<std::uint64_t>(std::numeric_limits<T>::max(), limit));
  });
}

Dtype pinned_dtype(std::string_view pin, int bits, int level, std::int64_t largest) {
  const Dtype dtype = index_dtype_of_width(std::max(bits / 8, 1));
  const std::int64_t most = bits < 8 ? (1 << bits) - 1 : largest_index(dtype);
  if (largest > most) {
    throw Overflow(pin, " = ", bits, " holds at most ", most, ", but level ", level, " goes up to ",
                   largest, "; pin a larger width, or none");
  }
  return dtype;
}

void make_lists(std::span<Level> levels) {
  for (Level& level : levels) {
    level.kind = &level == &levels.front() ? LevelKind::compressed : LevelKind::singleton;
    level.unique = &level == &levels.back();
    level.slots = 0;
  }
}

}  // namespace

Dtype index_dtype_of_width(int bytes) {
  if (bytes <= 2) return bytes == 1 ? Dtype::uint8 : Dtype::uint16;
  return bytes == 4 ? Dtype::int32 : Dtype::int64;
}

Format relabel(const Format& format, std::span<const int> new_axis) {
  std::vector<Level> levels = format.levels();
  for (Level& level : levels) level.axis = new_axis[level.axis];
  Format relabelled(std::move(levels), format.widths());
  const ValuePins* pins = ValuePins::of(format);
  return pins != nullptr ? pins->put_on(relabelled) : relabelled;
}

Format reverse_axes(const Format& format) {
  Axes reversed(format.ndim().value_or(0));
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return relabel(format, reversed);
}

Format listed_format(const Axes& axes, int dense_top, int dense_bottom) {
  std::vector<Level> levels;
  for (const int axis : axes) levels.push_back({.axis = axis});
  make_lists({levels.begin() + dense_top, levels.end() - dense_bottom});
  return Format(std::move(levels));
}

Layout::Layout(Shape shape, const Format& format)
    : shape_(std::move(shape)), format_(format.with_ndim(rank())) {
  check_shape(shape_);
  if (std::ranges::equal(levels(), std::views::iota(0, rank()), {}, &Level::axis)) return;
  level_sizes_.reserve(levels().size());
  for (const Level& level : levels()) level_sizes_.push_back(size_of(level, shape_[level.axis]));
}

int Layout::level_of(int axis, AxisPart part) const {
  const auto found = std::ranges::find_if(
      levels(), [&](const Level& level) { return level.axis == axis && level.part == part; });
  return found == levels().end() ? -1 : static_cast<int>(found - levels().begin());
}

int Layout::sparse_depth() const {
  int depth = level_count();
  while (depth > 0 && levels()[depth - 1].kind == LevelKind::dense) --depth;
  return depth;
}

bool Layout::is_structured() const {
  return !levels().empty() && levels().back().kind == LevelKind::structured;
}

Axes Layout::in_level_order(const Axes& axes) const {
  Axes ordered = axes;
  std::ranges::sort(ordered, {},
                    [&](int axis) { return std::ranges::find(levels(), axis, &Level::axis); });
  return ordered;
}

bool Layout::orders_like(const Layout& other) const {
  return std::ranges::equal(levels(), other.levels(), [](const Level& a, const Level& b) {
    return a.axis == b.axis && a.part == b.part && a.block == b.block;
  });
}

Layout Layout::as_lists() const {
  std::vector<Level> lists = levels();
  make_lists(lists);
  return {shape_, Format(std::move(lists))};
}

bool Layout::ends_inside_block(int axis) const {
  const int inner = level_of(axis, AxisPart::mod);
  return inner >= 0 && shape_[axis] % levels()[inner].block != 0;
}

bool Layout::pads_outside(int axis) const {
  if (!ends_inside_block(axis)) return false;
  const int lower = std::max(level_of(axis, AxisPart::mod), level_of(axis, AxisPart::floordiv));
  return std::all_of(levels().begin() + lower, levels().end(),
                     [](const Level& level) { return is_padded(level.kind); });
}

bool Layout::pads_outside() const {
  return std::ranges::any_of(levels(), [&](const Level& level) {
    return level.part == AxisPart::mod && pads_outside(level.axis);
  });
}

std::vector<std::int64_t> Layout::cell_at(std::span<const std::int64_t> by_level) const {
  std::vector<std::int64_t> cell(shape_.size());
  for (std::size_t l = 0; l < by_level.size(); ++l) {
    const Level& level = levels()[l];
    cell[level.axis] += by_level[l] * (level.part == AxisPart::floordiv ? level.block : 1);
  }
  return cell;
}

Dtype Layout::coordinate_dtype(int level) const {
  const int bits = format_.widths().coordinates;
  const std::int64_t size = level_sizes()[level];
  return bits == 0 ? index_dtype(size) : pinned_dtype("crdWidth", bits, level, size - 1);
}

Dtype Layout::position_dtype(int level, std::int64_t count) const {
  const int bits = has_positions(levels()[level].kind) ? format_.widths().positions : 0;
  return bits == 0 ? index_dtype(count) : pinned_dtype("posWidth", bits, level, count);
}

Layout dense_layout(const Shape& shape, Order order) {
  static const Format dense = "dense";
  Layout layout(shape, dense);
  return order == Order::row_major ? layout : Layout(shape, reverse_axes(layout.format()));
}

}  // namespace fibril
