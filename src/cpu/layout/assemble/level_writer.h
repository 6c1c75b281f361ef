// Writing sorted entries into level arrays that are already sized.
#pragma once

#include <cstdint>
#include <vector>

#include "core/layout.h"
#include "cpu/layout/entries/entries.h"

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

}  // namespace fibril::cpu
