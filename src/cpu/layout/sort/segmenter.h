// Cutting entries into segments that can be sorted apart from each other.
#pragma once

#include <vector>

#include "cpu/layout/sort/lanes.h"

namespace fibril::cpu {

/// On the sorted bits, every key of a segment is below every key of the next. A segment is at most
/// `tuning.segment_limit` long, unless all its keys tie.
struct Segment {
  Range range;
  bool is_sorted = false;
  /// The upper bits of each key's first word, if the lanes are halved.
  std::uint64_t upper_half = 0;
};

struct SegmentedLanes {
  Lanes lanes;
  std::vector<Segment> segments;  ///< They cover the lanes, in order.
};

/// Packs the source's entries, which are known to be sorted on their first `sorted_levels` columns.
SegmentedLanes pack_into_segments(const Entries& source, const KeyLayout& key, int sorted_levels);

}  // namespace fibril::cpu
