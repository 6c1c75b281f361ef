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
  /// Sorts `source`, which has a column for each of the layout's levels. Without `duplicates`,
  /// repeated cells are kept. With `duplicates`, `ordering.unsettled` must cover all levels, and
  /// the sort throws if the entries turn out not to have the order that `ordering` claims.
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
  std::vector<Segment> segments_;  // Combining duplicates leaves a gap after a segment.
  // The first entry of each segment, followed by the number of entries.
  std::vector<std::int64_t> starts_;
  Array values_;  // The values, if they are stored without gaps.
};

}  // namespace fibril::cpu
