#include "cpu/sorted_entries.h"

#include <cstring>

#include "cpu/duplicates.h"
#include "cpu/segment_sorter.h"
#include "cpu/segmenter.h"

namespace fibril::cpu {
namespace {

/// Sorts each segment and combines its duplicates, moving its end in if there were any.
void finish_segments(std::span<Segment> segments, const Lanes& lanes, const KeyLayout& key,
                     const Layout& layout, std::optional<Duplicates> duplicates) {
  std::int64_t longest = 0;
  for (const Segment& segment : segments) {
    if (!segment.is_sorted) longest = std::max(longest, segment.range.size());
  }
  if (longest == 0 && !duplicates) return;

  // Segments differ in size, so there are several batches to each thread.
  const int threads = threads_for(lanes.size());
  const Parts batches(std::ssize(segments), threads == 1 ? 1 : threads * 16);
  parallel_for(batches.size(), threads, [&](std::int64_t task) {
    const Range batch = batches[static_cast<int>(task)];
    SegmentSorter sorter(lanes, key, longest);
    DuplicateCombiner combiner(lanes, key, layout, duplicates.value_or(Duplicates::first));
    for (auto& [range, is_sorted] : segments.subspan(batch.begin, batch.size())) {
      if (!is_sorted) sorter.sort(range);
      if (duplicates) range.end = range.begin + combiner.combine(range);
    }
  });
}

}  // namespace

class SortedEntries::KeyReader final : public Reader {
 public:
  explicit KeyReader(const SortedEntries& sorted) : sorted_(sorted) {}

  void read(Range range, std::span<Column> columns) override {
    for (std::size_t level = 0; level < columns.size(); ++level) {
      Column& column = columns[level];
      if (column.room == nullptr) continue;
      column.data = column.room;
      const KeyField& field = sorted_.key_.fields[level];
      for_each_stretch(range, column.room, column.width, [&](Range from, void* to) {
        unpack(sorted_.lanes_.word(field.word, from.begin), field, to, column.width, from.size());
      });
    }
  }

  const void* values(Range range, void* room) override {
    const Buffer& values = sorted_.lanes_.values();
    for_each_stretch(range, room, values.width(), [&](Range from, void* to) {
      std::memcpy(to, values.at(from.begin), from.size() * values.width());
    });
    return room;
  }

 private:
  /// Calls `copy(range of the lanes, its place in room)` for each gapless piece of the entries.
  template <class Copy>
  void for_each_stretch(Range range, void* room, int width, Copy copy) const {
    const std::vector<std::int64_t>& places = sorted_.stretches_.places;
    for_each_piece(sorted_.stretches_.starts, range,
                   [&](std::size_t stretch, Range piece, std::int64_t at) {
                     copy(Range{places[stretch] + piece.begin, places[stretch] + piece.end},
                          static_cast<std::byte*>(room) + (at * width));
                   });
  }

  const SortedEntries& sorted_;
};

SortedEntries SortedEntries::sort(const Entries& source, const Layout& layout, Ordering ordering,
                                  std::optional<Duplicates> duplicates) {
  KeyLayout key = plan_keys(layout.level_sizes(), ordering.unsettled);
  Lanes lanes(key, source.dtype(), source.size());
  std::vector<Segment> segments = pack_into_segments(source, key, ordering.sorted, lanes);
  finish_segments(segments, lanes, key, layout, duplicates);

  Stretches stretches{.starts = {0}, .places = {}};
  for (const Segment& segment : segments) {
    stretches.starts.push_back(stretches.starts.back() + segment.range.size());
    stretches.places.push_back(segment.range.begin);
  }
  return {layout, std::move(key), std::move(lanes), std::move(stretches)};
}

SortedEntries::SortedEntries(const Layout& layout, KeyLayout key, Lanes lanes, Stretches stretches)
    : Entries(stretches.starts.back(), lanes.values().dtype(), widths_for(layout.level_sizes())),
      key_(std::move(key)),
      lanes_(std::move(lanes)),
      stretches_(std::move(stretches)) {}

std::unique_ptr<Reader> SortedEntries::reader() const { return std::make_unique<KeyReader>(*this); }

Array SortedEntries::shared_values() const {
  return size() == lanes_.size() ? lanes_.values().array() : Array();
}

}  // namespace fibril::cpu
