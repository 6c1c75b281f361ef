// Where sorted entries stop agreeing on their leading columns.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// Finds the heads: the entries that differ from the one before, and so start a new node.
class NodeFinder {
 public:
  /// The caller must read tiles in order from entry `first` on, and `tile` must already want the
  /// first `columns` columns.
  NodeFinder(Tile& tile, int columns, std::int64_t first, std::int64_t size);

  /// Call after reading each tile.
  void start(Range range);

  /// A flag for each entry that differs from the previous entry in the levels above `end_level`.
  /// Within a tile, `end_level` must not decrease from call to call.
  std::uint8_t* heads(int end_level);

  /// A coordinate of the entry before `first`. Valid only until the first tile is started.
  std::int64_t previous(int level) const { return static_cast<std::int64_t>(previous_[level]); }

 private:
  const Tile& tile_;
  std::vector<std::uint64_t> previous_;
  Scratch scratch_;
  std::int64_t count_ = 0;
  int compared_ = 0;
};

}  // namespace fibril::cpu
