#include "cpu/layout/entries/node_finder.h"

#include <algorithm>
#include <utility>

namespace fibril::cpu {

NodeFinder::NodeFinder(Tile& tile, int columns, std::int64_t first, std::int64_t size)
    : tile_(tile), previous_(columns, ~std::uint64_t{0}), scratch_(1, size, 1) {
  if (first == 0) return;  // The initial `previous_` differs from every coordinate.
  tile.read({first - 1, first});
  for (int level = 0; level < columns; ++level) previous_[level] = tile[level][0];
}

void NodeFinder::start(Range range) {
  count_ = range.size();
  compared_ = 0;
}

std::uint8_t* NodeFinder::heads(int end_level) {
  auto* flags = scratch_.column<std::uint8_t>(0);
  if (compared_ == 0) std::fill_n(flags, count_, 0);
  for (; compared_ < end_level; ++compared_) {
    const Column& column = tile_[compared_];
    flag_changes(column, std::exchange(previous_[compared_], column[count_ - 1]), flags, count_);
  }
  return flags;
}

}  // namespace fibril::cpu
