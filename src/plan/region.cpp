#include "plan/region.h"

#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

/// The slice's coordinates in rising order.
Window window_of(const Slice& slice, std::int64_t extent) {
  if (slice.step == 0) throw InvalidArgument("a slice's step cannot be zero");
  const bool backwards = slice.step < 0;
  const std::int64_t lowest = backwards ? -1 : 0;
  const std::int64_t highest = extent + lowest;
  const auto clipped = [&](std::optional<std::int64_t> end, std::int64_t otherwise) {
    return end ? std::clamp(*end < 0 ? *end + extent : *end, lowest, highest) : otherwise;
  };
  const std::int64_t start = clipped(slice.start, backwards ? highest : lowest);
  const std::int64_t stop = clipped(slice.stop, backwards ? lowest : highest);
  const std::int64_t length = backwards ? start - stop : stop - start;
  if (length <= 0) return {};
  const std::int64_t step = std::abs(std::clamp(slice.step, -length, length));
  const std::int64_t count = ceil_div(length, step);
  return {backwards ? start - ((count - 1) * step) : start, count > 1 ? step : 1, count};
}

}  // namespace

std::vector<Window> crop(const Shape& shape, const Shape& limit) {
  std::vector<Window> windows(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    windows[axis].count = std::min(shape[axis], limit[axis]);
  }
  return windows;
}

Region::Region(const Shape& source) : source_shape(source), windows(crop(source, source)) {}

void Region::slice(int axis, const Slice& slice) {
  windows[axis] = window_of(slice, source_shape[axis]);
  if (slice.step < 0 && windows[axis].count > 1) backwards |= std::uint64_t{1} << axis;
}

void Region::fix(int axis, std::int64_t index) {
  windows[axis] = {.first = wrap_index(index, source_shape[axis], axis), .count = 1};
}

Shape Region::window_shape() const {
  Shape counts(windows.size());
  std::ranges::transform(windows, counts.begin(), &Window::count);
  return counts;
}

Shape Region::shape() const {
  Shape extents = window_shape();
  for (const Picks& list : picks) {
    for (const int axis : list.axes) extents[axis] = axis == list.axes[0] ? list.count : 1;
  }
  return extents;
}

bool Region::has_whole_windows() const {
  return backwards == 0 && std::ranges::equal(windows, source_shape, {}, &Window::count);
}

Affine Region::inward(int axis) const {
  const auto [first, step, count] = windows[axis];
  if (runs_backwards(axis)) return {step, -1, (first / step) + count - 1, count};
  return {step, 1, -(first / step), count};
}

Affine Region::outward(int axis) const {
  const Window& window = windows[axis];
  if (runs_backwards(axis)) return {1, -window.step, window.hull().end - 1, source_shape[axis]};
  return {1, window.step, window.first, source_shape[axis]};
}

}  // namespace fibril
