// Packing several coordinates into one integer key that sorts in the same order. A merge packs the
// keys a batch at a time, in cache.
#pragma once

#include <span>

#include "core/dtype.h"
#include "cpu/kernels/indices.h"

namespace fibril::fibers {

/// Each coordinate has its own bit field in the key, and the last level has the lowest bits. The
/// fields take at most 126 bits in all. The columns are int32 or int64.
class BitKeys {
 public:
  explicit BitKeys(std::span<const std::int64_t> sizes);

  /// A dtype as wide as a key, which has 4, 8 or 16 bytes. The key of one column is that column.
  Dtype dtype() const { return dtype_; }

  UInt128 key_at(std::span<const Array> columns, std::int64_t entry) const;

  /// The keys of a range of entries. The result may point into `room`, which grows to hold the
  /// keys. O(entries * levels).
  const void* pack(std::span<const Array> columns, Range entries, Buffer& room) const;

  /// Splits the keys into coordinates, and writes those to the range `places` of the columns.
  /// O(places * levels).
  void unpack(const Buffer& keys, std::span<const Buffer> columns, Range places) const;

 private:
  std::span<const std::int64_t> sizes_;
  Dtype dtype_;
};

}  // namespace fibril::fibers
