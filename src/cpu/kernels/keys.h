// Several coordinates of each entry as one number, so that a kernel need not know the rank.
#pragma once

#include <fibril/shape.h>

#include <vector>

#include "cpu/kernels/indices.h"

namespace fibril::fibers {

/// An entry's key is the sum of its coordinates times their strides, and must fit int64. Keys are
/// computed a tile at a time, in cache. With a single column, the keys are its coordinates.
class Keys {
 public:
  /// The last stride is 1.
  Keys(std::vector<Array> columns, Shape strides);

  /// The keys of a range of entries, as int32 or int64. The result may point into `room`, which
  /// grows to hold the keys. O(entries * columns).
  const void* read(Dtype dtype, Range entries, Buffer& room) const;

  /// The keys of all the entries. There must be at least one column.
  Array all(Dtype dtype) const;

 private:
  std::vector<Array> columns_;
  Shape strides_;
};

}  // namespace fibril::fibers
