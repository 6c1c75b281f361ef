#include "cpu/layout/entries/canonical_copy.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/layout.h"
#include "core/memory.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/observed_order.h"

namespace fibril::cpu {
namespace {

/// Room for the coordinates of the first `count` entries.
class ColumnCopies {
 public:
  ColumnCopies(const Entries& entries, std::int64_t count) : entries_(entries) {
    const std::vector<int>& widths = entries.widths();
    require_memory(Natural(count) * std::reduce(widths.begin(), widths.end()),
                   "copying the coordinates");
    for (const int width : widths) columns_.emplace_back(index_dtype_of_width(width), count);
  }

  void copy(Range range) const {
    Tile tile(entries_);
    for_each_tile(range, [&](Range piece) {
      for (int c = 0; c < entries_.column_count(); ++c) tile.want(c, columns_[c].at(piece.begin));
      tile.read(piece);
      for (int c = 0; c < entries_.column_count(); ++c) {
        copy_indices(tile[c].data, tile[c].width, tile[c].room, tile[c].width, piece.size());
      }
    });
  }

  bool increase(Range range) const {
    std::vector<Array> slices;
    slices.reserve(columns_.size());
    for (const Buffer& column : columns_) {
      slices.push_back(borrow({column.dtype(), column.at(range.begin), range.size()}));
    }
    return observe_order(ArrayEntries(std::move(slices), range.size())).is_canonical;
  }

  std::vector<Array> arrays() const {
    std::vector<Array> arrays(columns_.size());
    std::ranges::transform(columns_, arrays.begin(), [](const Buffer& c) { return c.array(); });
    return arrays;
  }

 private:
  const Entries& entries_;
  std::vector<Buffer> columns_;
};

bool starts_canonical(const Entries& entries) {
  const Range first{0, std::min(entries.size(), tuning.tile)};
  const ColumnCopies copies(entries, first.size());
  copies.copy(first);
  return copies.increase(first);
}

}  // namespace

std::optional<std::vector<Array>> copy_if_canonical(const Entries& entries) {
  if (entries.size() > tuning.tile && !starts_canonical(entries)) return std::nullopt;
  const ColumnCopies copies(entries, entries.size());
  const Parts parts(entries.size());
  std::atomic<bool> canonical = true;
  parts.run([&](int /*part*/, Range part) {
    // A block is checked while it is still in cache, along with the entry before it.
    const std::int64_t block = tuning.segment_goal;
    for (std::int64_t begin = part.begin; begin < part.end && canonical; begin += block) {
      const std::int64_t end = std::min(begin + block, part.end);
      copies.copy({begin, end});
      if (!copies.increase({std::max(begin - 1, part.begin), end})) canonical = false;
    }
  });
  for (int part = 1; part < parts.size() && canonical; ++part) {
    const Range range = parts[part];
    if (range.size() > 0) canonical = copies.increase({range.begin - 1, range.begin + 1});
  }
  return canonical ? std::optional(copies.arrays()) : std::nullopt;
}

}  // namespace fibril::cpu
