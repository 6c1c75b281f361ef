// Runs of sorted entries that agree on their leading columns.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/layout/entries/entries.h"
#include "cpu/layout/entries/node_finder.h"

namespace fibril::cpu {

class Groups {
 public:
  /// Counts them. With no columns, all entries are one group.
  Groups(const Entries& entries, int columns);

  std::int64_t size() const { return before_.back(); }

  /// The numbers of the groups that start in a tile.
  Range starting_in(std::int64_t tile) const { return {before_[tile], before_[tile + 1]}; }

  /// One array for each column. They are complete once every tile has been read.
  std::vector<Array> coordinates() const;

  /// Both read every tile. Each entry's group, or each group's first entry and then their number.
  Array numbers() const;
  Array starts() const;

 private:
  friend class GroupReader;

  const Entries& entries_;
  int columns_;
  std::vector<std::int64_t> before_;  // By tile.
  std::vector<Buffer> coordinates_;
};

/// Reads whole tiles in order, from entry `first` on.
class GroupReader {
 public:
  GroupReader(const Groups& groups, std::int64_t first);

  /// Other columns may be wanted too.
  Tile& tile() { return tile_; }

  /// Returns the numbers of the groups that start in the tile.
  Range read(Range range);

  /// Where in the tile each of those groups starts.
  const std::int64_t* heads() const { return scratch_.column<std::int64_t>(0); }

  /// For each entry, how many of them start at or before it. Unset if none starts in the tile.
  const std::int64_t* started() const { return scratch_.column<std::int64_t>(1); }

 private:
  friend class Groups;

  void flag_heads(Range range);

  const Groups& groups_;
  Tile tile_;
  NodeFinder finder_;
  Scratch scratch_;
  std::span<std::uint8_t> is_head_;
};

}  // namespace fibril::cpu
