// Combining sorted entries that name the same cell.
#pragma once

#include <fibril/create.h>

#include <cstdint>

#include "core/layout.h"
#include "cpu/layout/sort/lanes.h"

namespace fibril::cpu {

class DuplicateCombiner {
 public:
  /// The layout turns a key back into a cell, for errors.
  DuplicateCombiner(const Lanes& lanes, const KeyLayout& key, const Layout& layout,
                    Duplicates rule);

  /// Leaves one entry for each key at the start of a sorted segment, and returns how many.
  std::int64_t combine(Range segment, std::uint64_t upper_half);

 private:
  void combine_run(Range run) const;
  std::vector<std::int64_t> cell_at(std::int64_t entry) const;

  const Lanes& lanes_;
  const KeyLayout& key_;
  const Layout& layout_;
  Duplicates rule_;
  std::uint64_t upper_half_ = 0;
  std::vector<std::uint8_t> is_head_;
  std::vector<std::int64_t> heads_;
};

}  // namespace fibril::cpu
