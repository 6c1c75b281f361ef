// Binary searches in sorted columns, each by one thread.
#pragma once

#include <span>

#include "cuda/columns.cuh"

namespace fibril::cuda {

/// The first index of a range at which `is_before` is false, or else the range's end. `is_before`
/// must stay false for all later indices.
template <class Predicate>
FIBRIL_KERNEL std::int64_t first_not(Range range, const Predicate& is_before) {
  while (range.begin < range.end) {
    const std::int64_t middle = range.begin + ((range.end - range.begin) / 2);
    range = is_before(middle) ? Range{middle + 1, range.end} : Range{range.begin, middle};
  }
  return range.begin;
}

/// How many of `count` rising numbers are below the limit.
template <class Numbers>
FIBRIL_KERNEL std::int64_t count_below(const Numbers& numbers, std::int64_t count,
                                       std::int64_t limit) {
  return first_not({0, count}, [&](std::int64_t i) { return numbers[i] < limit; });
}

/// Finds the cells of some probes among sorted cells. Both have the same number of columns.
class Finder {
 public:
  Finder(std::span<const Array> sorted, std::int64_t count, std::span<const Array> probes)
      : count_(count) {
    for (std::size_t c = 0; c < sorted.size(); ++c) columns_.push_back({sorted[c], probes[c]});
  }

  /// How many of the sorted cells come before a probe's.
  FIBRIL_KERNEL std::int64_t before(std::int64_t probe) const {
    return first_not({0, count_}, [&](std::int64_t i) { return compare(i, probe) < 0; });
  }

  /// The range of sorted cells that equal the probe's cell.
  FIBRIL_KERNEL Range matches(std::int64_t probe) const {
    const std::int64_t first = before(probe);
    return {first,
            first_not({first, count_}, [&](std::int64_t i) { return compare(i, probe) == 0; })};
  }

  /// Whether there is a sorted cell i, and it equals the probe's.
  FIBRIL_KERNEL bool is_at(std::int64_t i, std::int64_t probe) const {
    return i < count_ && compare(i, probe) == 0;
  }

 private:
  struct Pair {
    Column sorted;
    Column probes;
  };

  FIBRIL_KERNEL std::int64_t compare(std::int64_t i, std::int64_t probe) const {
    std::int64_t difference = 0;
    for (int c = 0; c < columns_.size() && difference == 0; ++c) {
      difference = columns_[c].sorted[i] - columns_[c].probes[probe];
    }
    return difference;
  }

  Table<Pair> columns_;
  std::int64_t count_;
};

/// Each pair of a probe and a sorted cell that equals it, in the order of the probes.
struct Matches {
  Array probes;
  Array cells;
};

Matches list_matches(const Finder& finder, std::int64_t probe_count);

}  // namespace fibril::cuda
