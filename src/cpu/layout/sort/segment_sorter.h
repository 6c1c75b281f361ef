// Sorting a cache-sized segment of lanes, on one thread.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cpu/layout/sort/lanes.h"

namespace fibril::cpu {

/// The span of sorted bits that differ among a range of keys, in the first word where any do.
std::optional<KeyField> varying_bits(const Lanes& lanes, const KeyLayout& key, Range range);

/// Sorts 64-bit items that hold some key bits above the entry's index, and then moves each lane
/// once. The passes therefore cost the same whatever the size of the keys and values.
class SegmentSorter {
 public:
  /// The most entries that an item's index can tell apart.
  static constexpr int index_bits = 16;

  SegmentSorter(const Lanes& lanes, const KeyLayout& key, std::int64_t capacity);

  /// Sorts the segment stably.
  void sort(Range segment);

 private:
  using Item = std::uint64_t;

  void sort_run(std::span<Item> run, KeyField field);
  void sort_by_digits(std::span<Item> run, int shift, int low_bits, int high_bits);
  void sort_ties(std::span<Item> run, KeyField field, int unsorted_bits);
  void permute(const Item* order);

  const Lanes& lanes_;
  const KeyLayout& key_;
  Range segment_;
  Buffer items_;
  Buffer spare_;
  Buffer lane_copy_;
  std::vector<std::uint32_t> counters_;
};

}  // namespace fibril::cpu
