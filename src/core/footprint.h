// Whether a call would write over what it reads.
#pragma once

#include <fibril/array.h>

#include <algorithm>
#include <cstdint>

namespace fibril {

/// The bytes of an array that a call writes.
class Footprint {
 public:
  explicit Footprint(MutableArrayView array)
      : begin_(reinterpret_cast<std::uintptr_t>(array.address())),
        end_(begin_ + (array.size() * itemsize(array.dtype()))) {}

  /// Whether any of these bytes lie between the first and the last element of `other`.
  bool overlaps(ArrayView other) const {
    if (other.size() == 0 || begin_ == end_) return false;
    const int width = itemsize(other.dtype());
    const auto first = reinterpret_cast<std::uintptr_t>(other.address());
    const std::uintptr_t last = first + ((other.size() - 1) * other.stride() * width);
    return std::min(first, last) < end_ && begin_ < std::max(first, last) + width;
  }

 private:
  std::uintptr_t begin_;
  std::uintptr_t end_;
};

}  // namespace fibril
