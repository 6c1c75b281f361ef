// The order stage: a stable radix sort on packed keys of any length.
//
// Partition passes cut the entries into segments that fit in cache, splitting again wherever skew
// leaves a bucket too big. Each segment is then sorted on the bits that still vary within it.
#pragma once

#include <fibril/create.h>

#include <optional>
#include <vector>

#include "core/layout.h"
#include "cpu/layout/sort/segmenter.h"
#include "plan/ordering.h"

namespace fibril::cpu {

class SortedEntries final : public Entries {
 public:
  /// `source` has a column for each of the layout's levels. Without a rule, duplicates stay. With
  /// one, all levels must be unsettled, and it throws if `ordering` proves untrue.
  static SortedEntries sort(const Entries& source, const Layout& layout, Ordering ordering,
                            std::optional<Duplicates> duplicates = std::nullopt);

  std::unique_ptr<Reader> reader() const override;
  Array shared_values() const override { return values_; }

 private:
  class KeyReader;

  SortedEntries(const Layout& layout, KeyLayout key, SegmentedLanes sorted,
                std::vector<std::int64_t> starts);

  void close_gaps_in_values();

  KeyLayout key_;
  Lanes lanes_;
  std::vector<Segment> segments_;     // Combining duplicates leaves a gap after a segment.
  std::vector<std::int64_t> starts_;  // Of each segment among the entries, and last their number.
  Array values_;                      // Once they have no gaps.
};

}  // namespace fibril::cpu
