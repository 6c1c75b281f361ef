#include "cpu/layout/entries/groups.h"

#include <numeric>

#include "core/layout.h"

namespace fibril::cpu {
namespace {

Tile& wanting_first(int columns, Tile& tile) {
  tile.want_first(columns);
  return tile;
}

}  // namespace

Groups::Groups(const Entries& entries, int columns)
    : entries_(entries), columns_(columns), before_(ceil_div(entries.size(), tuning.tile) + 1) {
  for_each_tiled_part(entries.size(), [&](Range part) {
    GroupReader reader(*this, part.begin);
    for_each_tile(part, [&](Range range) {
      reader.flag_heads(range);
      before_[(range.begin / tuning.tile) + 1] = count_flags(reader.is_head_.data(), range.size());
    });
  });
  std::partial_sum(before_.begin(), before_.end(), before_.begin());
  for (int c = 0; c < columns; ++c) {
    coordinates_.emplace_back(index_dtype_of_width(entries.width(c)), size());
  }
}

std::vector<Array> Groups::coordinates() const {
  std::vector<Array> arrays;
  for (const Buffer& column : coordinates_) arrays.push_back(column.array());
  return arrays;
}

Array Groups::numbers() const {
  const Buffer numbers(Dtype::int64, entries_.size());
  for_each_tiled_part(entries_.size(), [&](Range part) {
    GroupReader reader(*this, part.begin);
    for_each_tile(part, [&](Range range) {
      const Range fresh = reader.read(range);
      auto* to = numbers.data<std::int64_t>() + range.begin;
      for (std::int64_t i = 0; i < range.size(); ++i) {
        to[i] = fresh.begin - 1 + (fresh.size() > 0 ? reader.started()[i] : 0);
      }
    });
  });
  return numbers.array();
}

Array Groups::starts() const {
  const Buffer buffer(Dtype::int64, size() + 1);
  auto* starts = buffer.data<std::int64_t>();
  for_each_tiled_part(entries_.size(), [&](Range part) {
    GroupReader reader(*this, part.begin);
    for_each_tile(part, [&](Range range) {
      const Range fresh = reader.read(range);
      std::transform(reader.heads(), reader.heads() + fresh.size(), starts + fresh.begin,
                     [&](std::int64_t head) { return range.begin + head; });
    });
  });
  starts[size()] = entries_.size();
  return buffer.array();
}

GroupReader::GroupReader(const Groups& groups, std::int64_t first)
    : groups_(groups),
      tile_(groups.entries_),
      finder_(wanting_first(groups.columns_, tile_), groups.columns_, first,
              groups.entries_.size()),
      scratch_(2, groups.entries_.size()) {}

void GroupReader::flag_heads(Range range) {
  tile_.read(range);
  finder_.start(range);
  is_head_ = std::span(finder_.heads(groups_.columns_), range.size());
  if (range.begin == 0) is_head_[0] = 1;
}

Range GroupReader::read(Range range) {
  flag_heads(range);
  const Range fresh = groups_.starting_in(range.begin / tuning.tile);
  if (fresh.size() == 0) return fresh;
  auto* heads = scratch_.column<std::int64_t>(0);
  auto* started = scratch_.column<std::int64_t>(1);
  for (std::int64_t i = 0, count = 0; const std::uint8_t is_head : is_head_) {
    heads[count] = i;
    started[i++] = count += is_head;
  }
  for (int c = 0; c < groups_.columns_; ++c) {
    gather(tile_[c].data, heads, groups_.coordinates_[c].at(fresh.begin), tile_[c].width,
           fresh.size());
  }
  return fresh;
}

}  // namespace fibril::cpu
