#include "cpu/layout/entries/outline.h"

#include <numeric>

#include "core/layout.h"
#include "cpu/layout/entries/node_finder.h"

namespace fibril::cpu {
namespace {

/// Calls `take(tile, its range, flags)` on each tile of a part. A flag marks each entry that starts
/// a fiber.
template <class Take>
void flag_heads(const Entries& entries, int columns, Range part, Take take) {
  if (part.size() == 0) return;
  Tile tile(entries);
  tile.want_first(columns);
  NodeFinder finder(tile, columns, part.begin, entries.size());
  for_each_tile(part, [&](Range range) {
    tile.read(range);
    finder.start(range);
    take(tile, range, finder.heads(columns));
  });
}

}  // namespace

Outline list_fibers(const Entries& entries, int columns) {
  if (columns == 0) return {one_run_of(entries.size())};
  const Parts parts(entries.size());
  std::vector<std::int64_t> before(parts.size() + 1);
  parts.run([&](int part, Range own) {
    flag_heads(entries, columns, own, [&](const Tile&, Range range, const std::uint8_t* flags) {
      before[part + 1] += count_flags(flags, range.size());
    });
  });
  std::partial_sum(before.begin(), before.end(), before.begin());

  const Buffer starts(index_dtype(entries.size()), before.back() + 1);
  std::vector<Buffer> outer;
  for (int c = 0; c < columns; ++c) {
    outer.emplace_back(index_dtype_of_width(entries.width(c)), before.back());
  }
  parts.run([&](int part, Range own) {
    const Scratch scratch(1, own.size());
    auto* heads = scratch.column<std::int64_t>(0);
    std::int64_t fiber = before[part];
    flag_heads(entries, columns, own,
               [&](const Tile& tile, Range range, const std::uint8_t* flags) {
                 const std::int64_t count = list_flags(flags, heads, range.size());
                 for (int c = 0; c < columns; ++c) {
                   gather(tile[c].data, heads, outer[c].at(fiber), tile[c].width, count);
                 }
                 for (std::int64_t& head : std::span(heads, count)) head += range.begin;
                 copy_indices(heads, 8, starts.at(fiber), starts.width(), count);
                 fiber += count;
               });
  });
  const std::int64_t end = entries.size();
  copy_indices(&end, 8, starts.at(before.back()), starts.width(), 1);

  Outline outline{starts.array()};
  for (const Buffer& column : outer) outline.outer.push_back(column.array());
  return outline;
}

Array one_run_of(std::int64_t entries) {
  const Buffer starts = Buffer::zeroed(index_dtype(entries), 2);
  visit_column(starts.width(), [&]<class Index>() { starts.data<Index>()[1] = entries; });
  return starts.array();
}

}  // namespace fibril::cpu
