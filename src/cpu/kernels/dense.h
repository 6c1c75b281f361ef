// Copying values between fibers and dense arrays.
#pragma once

#include "core/layout.h"
#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Where a table's cells lie in a dense array. A stride of 0 repeats the array along a level.
struct DenseMap {
  DenseMap(const Layout& layout, const Shape& by_axis);

  std::int64_t offset_of(std::int64_t fiber) const {
    std::int64_t offset = 0;
    for (const auto& [size, stride] : lower) {
      offset += fiber % size * stride;
      fiber /= size;
    }
    return offset + (fiber * top_stride);
  }

  struct Digit {
    std::int64_t size;
    std::int64_t stride;
  };

  /// The outer levels from the lowest up. Neighbours that are contiguous in the array count as one.
  std::vector<Digit> lower;
  std::int64_t top_stride = 0;
  std::int64_t inner_stride;
};

/// Writes each entry's value to its cell in `cells`, a dense array of `count` elements. Other cells
/// are left alone. O(fibers + entries).
void write_cells(const Fibers& source, const DenseMap& map, void* cells, std::int64_t count);

/// For each entry of the source, the value of its cell in the dense array. O(fibers + entries).
Array read_cells(const Fibers& source, const DenseMap& map, const Array& cells);

}  // namespace fibril::fibers
