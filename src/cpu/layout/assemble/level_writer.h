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

  /// Whether the stage is sparse and has levels below it, so that several entries may share a node.
  bool merges_entries = false;

  /// With `merges_entries`: the number of nodes before each part of the entries, followed by the
  /// total.
  std::vector<std::int64_t> nodes_before{};

  Buffer positions{};
};

std::vector<Stage> stages_of(const Layout& layout);

/// The arrays to write. An absent buffer stands for an array that is shared with the source.
struct LevelTarget {
  std::vector<Stage> stages;
  std::vector<Buffer> coordinates{};  ///< By level.

  Buffer values{};  ///< A value for each entry, in order.
  /// Used instead of `values`: a value for each slot, already set to the fill.
  void* padded_values = nullptr;
};

void write_levels(const Entries& entries, const Layout& layout, const Parts& parts,
                  const LevelTarget& target);

}  // namespace fibril::cpu
