#include "cpu/layout/entries/strided.h"

#include <vector>

#include "cpu/simd/columns.h"

namespace fibril::cpu {
namespace {

struct StridedAxis {
  std::int64_t extent;
  std::int64_t stride;
};

/// The axes, innermost first, with neighbours merged where their strides are contiguous. The result
/// has at least one axis.
std::vector<StridedAxis> merged_axes(const Shape& shape, const Shape& strides) {
  std::vector<StridedAxis> axes{{1, 1}};
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    StridedAxis& inner = axes.back();
    if (inner.extent == 1) inner.stride = strides[axis];
    if (inner.extent * inner.stride == strides[axis]) {
      inner.extent *= shape[axis];
    } else {
      axes.push_back({shape[axis], strides[axis]});
    }
  }
  return axes;
}

std::int64_t offset_of(std::int64_t position, const std::vector<StridedAxis>& axes) {
  std::int64_t offset = 0;
  for (const auto [extent, stride] : axes) {
    offset += position % extent * stride;
    position /= extent;
  }
  return offset;
}

}  // namespace

Array read_strided(const Array& from, const Shape& shape, const Shape& strides, Range positions) {
  const std::vector<StridedAxis> axes = merged_axes(shape, strides);
  const StridedAxis row = axes[0];
  if (axes.size() == 1 && row.stride == 1) return part_of(from, positions.begin, positions.size());
  const Buffer cells(from.dtype(), positions.size());
  for_each_part(cells.size(), [&](Range part) {
    for (std::int64_t done = part.begin, count = 0; done < part.end; done += count) {
      const std::int64_t position = positions.begin + done;
      count = std::min(row.extent - (position % row.extent), part.end - done);
      const std::byte* first = address_of(from, offset_of(position, axes));
      copy_elements({from.dtype(), first, count, row.stride}, {0, count}, cells.at(done));
    }
  });
  return cells.array();
}

}  // namespace fibril::cpu
