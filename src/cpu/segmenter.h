// Cutting entries into segments that can be sorted apart from each other.
#pragma once

#include <vector>

#include "cpu/lanes.h"

namespace fibril::cpu {

/// On the sorted bits, every key of a segment is below every key of the next. A segment is at most
/// `tuning.segment_limit` long, unless all its keys tie.
struct Segment {
  Range range;
  bool is_sorted = false;
};

/// Packs the source's entries into the lanes, and returns segments that cover them, in order. The
/// source is known to be sorted on its first `sorted_levels` columns.
std::vector<Segment> pack_into_segments(const Entries& source, const KeyLayout& key,
                                        int sorted_levels, const Lanes& lanes);

}  // namespace fibril::cpu
