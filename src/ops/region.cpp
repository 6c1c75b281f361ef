#include "ops/region.h"

#include "core/errors.h"
#include "cpu/integers.h"

namespace fibril {
namespace {

/// The slice's coordinates in rising order.
cpu::Window window_of(const Slice& slice, std::int64_t extent) {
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

Region::Region(const Shape& source, const std::vector<Index>& indices)
    : source_shape(source), windows(cpu::crop(source, source)), runs_backwards(source.size()) {
  if (indices.size() > source.size()) {
    throw OutOfRange("there are ", indices.size(), " indices for shape ", source);
  }
  for (int axis = 0; axis < std::ssize(source); ++axis) {
    const Index index = axis < std::ssize(indices) ? indices[axis] : Slice{};
    if (const auto* slice = std::get_if<Slice>(&index)) {
      windows[axis] = window_of(*slice, source[axis]);
      runs_backwards[axis] = slice->step < 0 && windows[axis].count > 1;
      sliced_axes.push_back(axis);
    } else if (const auto* number = std::get_if<std::int64_t>(&index)) {
      const Array wrapped = cpu::wrap_indices({Dtype::int64, number, 1}, source[axis], axis);
      windows[axis] = {.first = wrapped.as<std::int64_t>()[0], .count = 1};
    } else {
      arrays.push_back(cpu::wrap_indices(std::get<ArrayView>(index), source[axis], axis));
      array_axes.push_back(axis);
      if (arrays.back().size() != arrays[0].size()) {
        throw OutOfRange("arrays of ", arrays[0].size(), " and ", arrays.back().size(),
                         " indices cannot be paired up");
      }
    }
  }
}

Shape Region::shape() const {
  Shape extents;
  if (!arrays.empty()) extents.push_back(arrays[0].size());
  for (const int axis : sliced_axes) extents.push_back(windows[axis].count);
  return extents;
}

cpu::Affine Region::inward(int axis) const {
  const auto [first, step, count] = windows[axis];
  if (runs_backwards[axis]) return {step, -1, (first / step) + count - 1, count};
  return {step, 1, -(first / step), count};
}

cpu::Affine Region::outward(int axis) const {
  const cpu::Window& window = windows[axis];
  if (runs_backwards[axis]) return {1, -window.step, window.hull().end - 1, source_shape[axis]};
  return {1, window.step, window.first, source_shape[axis]};
}

}  // namespace fibril
