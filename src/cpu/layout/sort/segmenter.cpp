#include "cpu/layout/sort/segmenter.h"

#include <algorithm>
#include <ranges>

#include "cpu/layout/sort/partition.h"
#include "cpu/layout/sort/segment_sorter.h"
#include "plan/arithmetic.h"

namespace fibril::cpu {
namespace {

/// The leading bits to partition on: all of `bits` if one pass can finish the sort, and otherwise
/// enough to give buckets of about `tuning.segment_goal` entries.
Radix choose_radix(KeyField bits, std::int64_t count) {
  // A wide radix is safe: skewed keys fill few buckets, and small buckets are merged for free.
  constexpr int narrowest = 8;
  const int wanted = std::max(bits_below(ceil_div(count, tuning.segment_goal)), narrowest);
  const int width =
      bits.bits <= tuning.partition_bits ? bits.bits : std::min(wanted, tuning.partition_bits);
  return {.word = bits.word, .shift = bits.shift + bits.bits - width, .bits = width};
}

bool is_oversized(const Segment& segment) { return segment.range.size() > tuning.segment_limit; }

class Segmenter {
 public:
  Segmenter(const KeyLayout& key, const Lanes& lanes) : key_(key), lanes_(lanes) {}

  /// Buckets as segments, with small neighbours merged.
  std::vector<Segment> from_buckets(const std::vector<std::int64_t>& starts, Radix radix,
                                    std::uint64_t upper_half) const {
    const auto later_words = std::span(key_.words).subspan(radix.word + 1);
    const bool is_sorted = radix.shift == key_.words[radix.word].lowest_sorted_bit &&
                           std::ranges::none_of(later_words, &KeyWord::sorted_bits);
    std::vector<Segment> segments;
    for (std::size_t bucket = 0; bucket + 1 < starts.size(); ++bucket) {
      const Range range{starts[bucket], starts[bucket + 1]};
      if (range.size() == 0) continue;
      const std::uint64_t upper = upper_half | dropped_bits(bucket, radix);
      if (!segments.empty() && segments.back().upper_half == upper &&
          range.end - segments.back().range.begin <= tuning.segment_goal) {
        segments.back().range.end = range.end;
      } else {
        segments.push_back({range, is_sorted, upper});
      }
    }
    return segments;
  }

  /// Runs of whole fibers of the first `levels` levels, on which the lanes are already sorted.
  std::vector<Segment> from_fibers(int levels) const {
    const auto same_fiber = [&](std::int64_t a, std::int64_t b) {
      return std::ranges::all_of(std::span(key_.fields).first(levels), [&](const KeyField& field) {
        const Column word = lanes_.word(field.word);
        return (((word[a] ^ word[b]) >> field.shift) & field.mask()) == 0;
      });
    };
    const auto first_where_not = [](Range range, auto holds) {
      const auto entries = std::views::iota(range.begin, range.end);
      return range.begin + (std::ranges::partition_point(entries, holds) - entries.begin());
    };
    std::vector<Segment> segments;
    for (std::int64_t begin = 0; begin < lanes_.size(); begin = segments.back().range.end) {
      const std::int64_t goal = std::min(begin + tuning.segment_goal, lanes_.size());
      // Stop before the fiber that reaches past the goal, unless it is the first.
      const auto in_that_fiber = [&](std::int64_t i) { return same_fiber(i, goal); };
      std::int64_t end = goal;
      if (goal < lanes_.size()) end = first_where_not({begin, goal}, std::not_fn(in_that_fiber));
      if (end == begin) end = first_where_not({goal, lanes_.size()}, in_that_fiber);
      segments.push_back({.range = {begin, end}});
    }
    return segments;
  }

  /// Replaces each oversized segment by its pieces.
  std::vector<Segment> refine(const std::vector<Segment>& segments, std::int64_t count) const {
    // A segment large enough to unbalance the threads is split by all of them together. Each other
    // oversized segment is split by one thread.
    const int threads = threads_for(count);
    std::vector<std::vector<Segment>> pieces(segments.size());
    std::vector<std::size_t> modest;
    for (std::size_t s = 0; s < segments.size(); ++s) {
      if (segments[s].is_sorted || !is_oversized(segments[s])) continue;
      if (segments[s].range.size() > count / threads / 4) {
        pieces[s] = split(segments[s]);
      } else {
        modest.push_back(s);
      }
    }
    parallel_for(std::ssize(modest), threads,
                 [&](std::int64_t i) { pieces[modest[i]] = split(segments[modest[i]]); });

    std::vector<Segment> refined;
    for (std::size_t s = 0; s < segments.size(); ++s) {
      if (pieces[s].empty()) refined.push_back(segments[s]);
      refined.insert(refined.end(), pieces[s].begin(), pieces[s].end());
    }
    return refined;
  }

 private:
  std::uint64_t dropped_bits(std::uint64_t bucket, Radix radix) const {
    return lanes_.word(radix.word).width == 4 ? (bucket << radix.shift) >> 32 << 32 : 0;
  }

  std::vector<Segment> split(const Segment& segment) const {
    const Range range = segment.range;
    const std::optional<KeyField> varying = varying_bits(lanes_, key_, range);
    if (!varying) return {{range, true, segment.upper_half}};
    const Radix radix = choose_radix(*varying, range.size());
    return refine(from_buckets(repartition(range, radix), radix, segment.upper_half), range.size());
  }

  std::vector<std::int64_t> repartition(Range range, Radix radix) const {
    const Lanes copy(lanes_, range.size());
    copy_entries(LaneEntries(lanes_, range), copy.words(), copy.values());
    const LaneEntries entries(copy, {0, range.size()});
    return partition(entries, entries, radix, lanes_, range.begin);
  }

  const KeyLayout& key_;
  const Lanes& lanes_;
};

}  // namespace

SegmentedLanes pack_into_segments(const Entries& source, const KeyLayout& key, int sorted_levels) {
  const PackedEntries packed(source, key);
  const std::int64_t count = source.size();
  const KeyWord& top = key.words[0];
  const bool has_fibers = std::ranges::any_of(std::span(key.fields).first(sorted_levels),
                                              [](const KeyField& field) { return field.bits > 0; });

  // Entries that arrive grouped by fiber, or fit one segment, are cut up where they lie.
  if (has_fibers || count <= tuning.segment_limit || top.sorted_bits() == 0) {
    const Lanes lanes(key, source.dtype(), count, false);
    const Segmenter segmenter(key, lanes);
    copy_entries(packed, lanes.words(), lanes.values());
    return {lanes, segmenter.refine(segmenter.from_fibers(sorted_levels), count)};
  }
  const Radix radix = choose_radix({0, top.lowest_sorted_bit, top.sorted_bits()}, count);
  const Lanes lanes(key, source.dtype(), count, radix.shift <= 32);
  const Segmenter segmenter(key, lanes);
  for (const Buffer& lane : lanes.all()) lane.touch_pages();
  const auto starts = partition(PackedEntries(source, key, radix.shift), packed, radix, lanes, 0);
  return {lanes, segmenter.refine(segmenter.from_buckets(starts, radix, 0), count)};
}

}  // namespace fibril::cpu
