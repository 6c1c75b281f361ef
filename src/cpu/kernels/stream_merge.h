// Merging two sorted sequences of entries, which is what an element-wise operation does.
#pragma once

#include <fibril/scalar.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// Computes `count` results from two aligned runs of values.
using BinaryLoop =
    std::function<void(const void* left, const void* right, void* results, std::int64_t count)>;

struct MergeSide {
  const Entries& entries;
  Scalar fill;

  /// Whether the cells that only this side stores are among the merged entries.
  bool keeps_own = true;
};

/// Which entry of each side a merged entry comes from, counted from the start of its stretch.
struct MergeMove {
  static constexpr std::uint16_t none = 0xFFFF;
  std::uint16_t left;
  std::uint16_t right;
};

/// At most a tile of each side.
struct MergeStretch {
  Range left;
  Range right;
  Range moves;
};

/// The result of comparing the keys. It is all that is stored: four bytes for each merged entry.
struct MergePath {
  Buffer moves;
  std::vector<MergeStretch> stretches{};
  std::vector<std::int64_t> starts{};  ///< Of each stretch among the merged, and last their number.
};

/// Both sides must be canonical, with a column for each of the levels.
MergePath find_merge_path(const MergeSide& left, const MergeSide& right,
                          std::span<const std::int64_t> level_sizes);

/// The cells that either side stores, in order.
class MergedEntries final : public Entries {
 public:
  /// `loop` gives values of `dtype`, and sees a side's fill where that stores nothing. Without a
  /// loop the sides have that dtype, and the right's entries replace the left's.
  MergedEntries(const MergeSide& left, const MergeSide& right,
                std::span<const std::int64_t> level_sizes, Dtype dtype, BinaryLoop loop = {});

  std::unique_ptr<Reader> reader() const override;

 private:
  class MergeReader;

  MergedEntries(const MergeSide& left, const MergeSide& right, Dtype dtype, BinaryLoop loop,
                MergePath path);

  MergeSide left_;
  MergeSide right_;
  BinaryLoop loop_;
  MergePath path_;
};

}  // namespace fibril::cpu
