// Between fibers and dense arrays.
#pragma once

#include "cpu/kernels/fibers.h"

namespace fibril::fibers {

/// Where a tensor's cells lie in a dense array. A stride of 0 repeats the array along a level.
struct DenseMap {
  DenseMap(const Layout& layout, const Shape& by_axis);

  std::int64_t offset_of(std::int64_t fiber) const {
    std::int64_t offset = 0;
    for (std::size_t level = sizes.size() - 1; level-- > 1; fiber /= sizes[level]) {
      offset += fiber % sizes[level] * strides[level];
    }
    return offset + (fiber * strides[0]);
  }

  std::span<const std::int64_t> sizes;
  Shape strides;  ///< By level.
};

/// Writes each entry into its cell, of which there are `count`.
void write_cells(const Fibers& source, const DenseMap& map, void* cells, std::int64_t count);

/// Each entry's cell.
Array read_cells(const Fibers& source, const DenseMap& map, const Array& cells);

}  // namespace fibril::fibers
