// Writing sorted entries into level arrays that are already sized.
#pragma once

#include <cstdint>
#include <vector>

#include "core/layout.h"
#include "cpu/entries.h"

namespace fibril::cpu {

/// Levels that share their nodes: a dense level, or a sparse one and the singletons that follow it.
struct Stage {
  int level = 0;
  int end_level = 0;
  bool is_dense = false;

  /// Whether it is sparse and has levels below it, so that several entries may share a node.
  bool merges_entries = false;

  /// If it merges entries, the nodes before each part of them, and last the total.
  std::vector<std::int64_t> nodes_before{};

  Buffer positions{};
};

std::vector<Stage> stages_of(const Layout& layout);

/// The arrays to write. Those that do not exist are shared, and need no writing.
struct LevelTarget {
  std::vector<Stage> stages;
  std::vector<Buffer> coordinates{};  ///< By level.

  Buffer values{};                ///< One for each entry, in order.
  void* padded_values = nullptr;  ///< Or one for each slot, already holding the fill.
};

void write_levels(const Entries& entries, const Layout& layout, const Parts& parts,
                  const LevelTarget& target);

/// Finds the heads: the entries that differ from the one before, and so start a new node.
class NodeFinder {
 public:
  /// For tiles read in order from entry `first` on. `tile` must want the first `columns` columns.
  NodeFinder(Tile& tile, int columns, std::int64_t first, std::int64_t size);

  /// Call after reading each tile.
  void start(Range range);

  /// A flag for each entry that differs in the levels above `end_level`. Ask top-down.
  std::uint8_t* heads(int end_level);

  /// A coordinate of the entry before `first`, until the first tile is started.
  std::int64_t previous(int level) const { return static_cast<std::int64_t>(previous_[level]); }

 private:
  const Tile& tile_;
  std::vector<std::uint64_t> previous_;
  Scratch scratch_;
  std::int64_t count_ = 0;
  int compared_ = 0;
};

}  // namespace fibril::cpu
