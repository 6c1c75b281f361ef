// Appending elements to thousands of buckets at once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"

namespace fibril::cpu {

/// Moves one or two lanes. Elements wait in cache until their bucket has a whole batch, which then
/// goes to memory in full cache lines. A plain scatter would keep a line open for every bucket of
/// every lane, and is half as fast from 2^10 buckets on.
class BucketWriter {
 public:
  /// `first` has elements of 4 or 8 bytes, and `second` may be the same lane. Bucket b must receive
  /// exactly enough elements to fill [starts[b], ends[b]). Otherwise the writer throws, and writes
  /// nothing outside that range. With `far`, the output bypasses the cache.
  BucketWriter(const Buffer& first, const Buffer& second, std::span<const std::int64_t> starts,
               std::span<const std::int64_t> ends, bool far);

  void append(const std::uint16_t* buckets, const void* firsts, const void* seconds,
              std::int64_t count);

  /// Writes the batches that are not full.
  void finish() const;

 private:
  template <class First, class Second>
  void append_as(const std::uint16_t* buckets, const First* firsts, const Second* seconds,
                 std::int64_t count);
  void write_part(std::size_t bucket, std::int64_t end) const;

  const Buffer& first_;
  const Buffer& second_;
  std::span<const std::int64_t> starts_;
  std::span<const std::int64_t> ends_;
  std::vector<std::int64_t> next_;
  Buffer batches_;
  bool far_;
};

}  // namespace fibril::cpu
