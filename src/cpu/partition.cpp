#include "cpu/partition.h"

namespace fibril::cpu {
namespace {

using Counters = std::vector<std::int64_t>;

/// Calls `work(i, counter)` with the counter of each entry's bucket.
template <class Work>
void for_each_counter(const Column& word, Radix radix, Counters& counters, std::int64_t count,
                      Work work) {
  visit_column(word.width, [&]<class Word>() {
    const Word* keys = word.as<Word>();
    std::int64_t* counter = counters.data();
    const std::uint64_t mask = radix.mask();
    const int shift = radix.shift;
    for (std::int64_t i = 0, end = count; i < end; ++i) work(i, counter[(keys[i] >> shift) & mask]);
  });
}

Counters count_buckets(const Entries& digits, Range part, Radix radix) {
  Counters counts(std::size_t{1} << radix.bits);
  Tile tile(digits);
  tile.want(radix.word);
  for_each_tile(part, [&](Range range) {
    tile.read(range);
    for_each_counter(tile[radix.word], radix, counts, range.size(),
                     [](std::int64_t /*i*/, std::int64_t& count) { ++count; });
  });
  return counts;
}

void scatter_part(const Entries& keys, Range part, Radix radix, Counters& next,
                  const Lanes& lanes) {
  Tile tile(keys);
  tile.want_first(keys.column_count());
  const Scratch scratch(1, keys.size());
  auto* places = scratch.column<std::int64_t>(0);
  for_each_tile(part, [&](Range range) {
    tile.read(range);
    for_each_counter(tile[radix.word], radix, next, range.size(),
                     [places](std::int64_t i, std::int64_t& place) { places[i] = place++; });
    for (int w = 0; const Buffer& lane : lanes.words()) {
      scatter(tile[w++].data, places, lane.at(0), lane.width(), range.size());
    }
    scatter(tile.values(range), places, lanes.values().at(0), lanes.values().width(), range.size());
  });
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

  parts.run(
      [&](int part, Range range) { scatter_part(keys, range, radix, counters[part], lanes); });
  return starts;
}

}  // namespace fibril::cpu
