#include "cpu/layout/sort/partition.h"

#include <utility>

#include "core/parallel.h"
#include "cpu/layout/sort/bucket_writer.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

using Counters = std::vector<std::int64_t>;

void find_buckets(const Column& word, Radix radix, std::uint16_t* buckets, std::int64_t count) {
  visit_column(word.width, [&]<class Word>() {
    vectorized([=, keys = word.as<Word>(), mask = static_cast<Word>(radix.mask())] {
      for (std::int64_t i = 0; i < count; ++i) {
        buckets[i] = static_cast<std::uint16_t>((keys[i] >> radix.shift) & mask);
      }
    });
  });
}

Counters count_buckets(const Entries& digits, Range part, Radix radix) {
  Counters counts(std::size_t{1} << radix.bits);
  Tile tile(digits);
  tile.want(radix.word);
  const Scratch scratch(1, digits.size());
  auto* buckets = scratch.column<std::uint16_t>(0);
  for_each_tile(part, [&](Range range) {
    tile.read(range);
    find_buckets(tile[radix.word], radix, buckets, range.size());
    for (const std::uint16_t bucket : std::span(buckets, range.size())) ++counts[bucket];
  });
  return counts;
}

void scatter_part(const Entries& keys, Range part, Radix radix, const Counters& starts,
                  const Counters& ends, const Lanes& lanes) {
  // Each writer moves two lanes. If the number of lanes is odd, the first is paired with itself.
  const auto second_of = [odd = lanes.all().size() % 2](std::size_t first) {
    return odd == 1 && first == 0 ? first : first + 1;
  };
  std::vector<BucketWriter> writers;
  for (std::size_t lane = 0; lane < lanes.all().size(); lane = second_of(lane) + 1) {
    writers.emplace_back(lanes.all()[lane], lanes.all()[second_of(lane)], starts, ends,
                         keys.size() > tuning.cached_entries);
  }
  Tile tile(keys);
  tile.want_first(keys.column_count());
  const Scratch scratch(2, keys.size());
  auto* buckets = scratch.column<std::uint16_t>(0);
  std::vector<const void*> elements(lanes.all().size());
  for_each_tile(part, [&](Range range) {
    tile.read(range);
    find_buckets(tile[radix.word], radix, buckets, range.size());
    for (int w = 0; w < keys.column_count(); ++w) elements[w] = tile[w].data;
    elements.back() = tile.values(range);
    if (lanes.word(0).width < tile[0].width) {
      copy_indices(tile[0].data, tile[0].width, scratch.column(1), 4, range.size());
      elements[0] = scratch.column(1);
    }
    for (std::size_t lane = 0; BucketWriter & writer : writers) {
      writer.append(buckets, elements[lane], elements[second_of(lane)], range.size());
      lane = second_of(lane) + 1;
    }
  });
  for (const BucketWriter& writer : writers) writer.finish();
}

}  // namespace

std::vector<std::int64_t> partition(const Entries& digits, const Entries& keys, Radix radix,
                                    const Lanes& lanes, std::int64_t at) {
  const Parts parts(keys.size());
  std::vector<Counters> counters(parts.size());
  parts.run([&](int part, Range range) { counters[part] = count_buckets(digits, range, radix); });

  // Within a bucket the parts follow each other, which keeps the pass stable on any thread count.
  std::vector<std::int64_t> starts(counters[0].size() + 1, at);
  for (std::size_t bucket = 0; bucket < counters[0].size(); ++bucket) {
    for (Counters& part : counters) at += std::exchange(part[bucket], at);
    starts[bucket + 1] = at;
  }

  // Each part's share of a bucket ends where the next part's starts.
  counters.emplace_back(starts.begin() + 1, starts.end());
  parts.run([&](int part, Range range) {
    scatter_part(keys, range, radix, counters[part], counters[part + 1], lanes);
  });
  return starts;
}

}  // namespace fibril::cpu
