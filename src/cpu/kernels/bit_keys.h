// Keys that sort as several coordinates do, and that shifts take apart again. A merge packs them a
// batch at a time, in cache.
#pragma once

#include <span>

#include "core/dtype.h"
#include "cpu/kernels/indices.h"

namespace fibril::fibers {

/// Each coordinate has bits of its own, with the last level's lowest. There are at most 126 in all.
/// The columns are int32 or int64.
class BitKeys {
 public:
  explicit BitKeys(std::span<const std::int64_t> sizes);

  /// A dtype as wide as a key, which has 4, 8 or 16 bytes. The key of one column is that column.
  Dtype dtype() const { return dtype_; }

  UInt128 key_at(std::span<const Array> columns, std::int64_t entry) const;

  /// The keys of some entries. They may lie in `room`, which grows to hold them.
  const void* pack(std::span<const Array> columns, Range entries, Buffer& room) const;

  /// Writes the coordinates of the keys to these places of the columns.
  void unpack(const Buffer& keys, std::span<const Buffer> columns, Range places) const;

 private:
  std::span<const std::int64_t> sizes_;
  Dtype dtype_;
};

}  // namespace fibril::fibers
