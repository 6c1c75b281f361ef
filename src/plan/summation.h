// Where a kernel cuts its sums. Each piece is summed on its own, and the totals are added in order,
// so two devices that cut alike give the same bits. functions/sums.h has the order within a piece.
#pragma once

#include <cstdint>

#include "core/layout.h"

namespace fibril {

/// How to cut sums that each cover one run of the entries, after the entries are sorted stably.
struct Summation {
  enum class Cuts : std::uint8_t {
    chunks,  ///< After every `tuning.chunk` entries of a run.
    tiles,   ///< After every `tuning.tile` of the sorted entries.
    parts,   ///< Between equal parts of the entries as they are stored.
  };

  Cuts cuts = Cuts::chunks;
  int parts = 1;
};

/// Whether a tensor of this layout stores its entries sorted on these axes.
bool is_sorted_on(const Layout& layout, const Axes& axes);

/// How a fused product sums entries into one row of `row_words` for each cell of some axes.
/// Unsorted entries are cut into parts, if a set of totals for each costs less than a sort.
Summation stream_summation(const Layout& layout, std::int64_t entries, const Axes& axes,
                           std::int64_t row_words);

}  // namespace fibril
