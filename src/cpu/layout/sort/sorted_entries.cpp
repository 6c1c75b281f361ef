#include "cpu/layout/sort/sorted_entries.h"

#include <cstring>

#include "core/listing.h"
#include "cpu/layout/sort/duplicates.h"
#include "cpu/layout/sort/segment_sorter.h"
#include "cpu/layout/sort/segmenter.h"

namespace fibril::cpu {
namespace {

/// Sorts each segment and combines its duplicates, which shortens the segment's range.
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
    for (auto& [range, is_sorted, upper_half] : segments.subspan(batch.begin, batch.size())) {
      Interruption::poll();
      if (!is_sorted) sorter.sort(range);
      if (duplicates) range.end = range.begin + combiner.combine(range, upper_half);
    }
  });
}

/// Whether the last key of one sorted segment is below the first of another.
bool precedes(const Segment& earlier, const Segment& later, const Lanes& lanes) {
  for (int w = 0; w < std::ssize(lanes.words()); ++w) {
    const Column word = lanes.word(w);
    const std::uint64_t last = word[earlier.range.end - 1] | (w == 0 ? earlier.upper_half : 0);
    const std::uint64_t first = word[later.range.begin] | (w == 0 ? later.upper_half : 0);
    if (last != first) return last < first;
  }
  return false;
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
      for_each_stretch(range, column.room, column.width, [&](const Segment& from, void* to) {
        unpack(sorted_.lanes_, from.range, from.upper_half, sorted_.key_.fields[level], to,
               column.width);
      });
    }
  }

  const void* values(Range range, void* room) override {
    if (sorted_.values_) return address_of(sorted_.values_, range.begin);
    move_values(range, room);
    return room;
  }

  /// Copies a range of values out of the lanes. `to` may overlap the lanes, provided that the
  /// values move towards the front.
  void move_values(Range range, void* to) const {
    const Buffer& values = sorted_.lanes_.values();
    for_each_stretch(range, to, values.width(), [&](const Segment& from, void* place) {
      std::memmove(place, values.at(from.range.begin), from.range.size() * values.width());
    });
  }

 private:
  /// Calls `copy(part of a segment, its place in room)` for each gapless piece of the entries.
  template <class Copy>
  void for_each_stretch(Range range, void* room, int width, Copy copy) const {
    for_each_piece(sorted_.starts_, range, [&](std::size_t index, Range piece, std::int64_t at) {
      Segment part = sorted_.segments_[index];
      part.range = {part.range.begin + piece.begin, part.range.begin + piece.end};
      copy(part, static_cast<std::byte*>(room) + (at * width));
    });
  }

  const SortedEntries& sorted_;
};

SortedEntries SortedEntries::sort(const Entries& source, const Layout& layout, Ordering ordering,
                                  std::optional<Duplicates> duplicates) {
  KeyLayout key = plan_keys(layout.level_sizes(), ordering.unsettled);
  SegmentedLanes sorted = pack_into_segments(source, key, ordering.sorted);
  finish_segments(sorted.segments, sorted.lanes, key, layout, duplicates);
  // The cuts relied on the order that an earlier pass saw, perhaps in a caller's arrays.
  for (std::size_t s = 1; duplicates && s < sorted.segments.size(); ++s) {
    if (!precedes(sorted.segments[s - 1], sorted.segments[s], sorted.lanes)) {
      refuse_changed_arrays();
    }
  }

  std::vector<std::int64_t> starts{0};
  for (const Segment& segment : sorted.segments) {
    starts.push_back(starts.back() + segment.range.size());
  }
  return {layout, std::move(key), std::move(sorted), std::move(starts)};
}

SortedEntries::SortedEntries(const Layout& layout, KeyLayout key, SegmentedLanes sorted,
                             std::vector<std::int64_t> starts)
    : Entries(starts.back(), sorted.lanes.values().dtype(), widths_for(layout.level_sizes())),
      key_(std::move(key)),
      lanes_(std::move(sorted.lanes)),
      segments_(std::move(sorted.segments)),
      starts_(std::move(starts)) {
  // Sharing the values keeps the whole lane alive. If many duplicates were removed, `values_` is
  // left unset, so that the result takes a compact copy.
  const std::int64_t gaps = lanes_.size() - size();
  if (gaps > lanes_.size() / 16) return;
  if (gaps > 0) close_gaps_in_values();
  values_ = lanes_.values().array(size());
}

/// Moves the values together in place, which costs less than faulting in fresh pages for a copy.
void SortedEntries::close_gaps_in_values() {
  const Buffer& values = lanes_.values();
  const KeyReader reader(*this);
  const Parts parts(size());

  // The last values of a part may lie where the next part's go, so they are set aside first.
  const auto tail_of = [gaps = lanes_.size() - size()](Range part) {
    return Range{std::max(part.begin, part.end - gaps), part.end};
  };
  std::vector<Buffer> tails(parts.size());
  parts.run([&](int part, Range range) {
    tails[part] = Buffer(values.dtype(), tail_of(range).size());
    reader.move_values(tail_of(range), tails[part].at(0));
  });
  parts.run([&](int part, Range range) {
    const Range tail = tail_of(range);
    reader.move_values({range.begin, tail.begin}, values.at(range.begin));
    std::memcpy(values.at(tail.begin), tails[part].at(0), tails[part].nbytes());
  });
}

std::unique_ptr<Reader> SortedEntries::reader() const { return std::make_unique<KeyReader>(*this); }

}  // namespace fibril::cpu
