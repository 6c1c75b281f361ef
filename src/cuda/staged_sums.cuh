// Sums of products over runs of entries, at the speed of memory and in the CPU's order.
//
// A block takes runs of about equal work, however skewed their lengths. All its threads first
// compute terms into shared memory, with neighbours reading neighbouring entries and columns. Then
// one thread adds up each sum from there. This is the CSR-Stream of Greathouse and Daga (2014).
#pragma once

#include <bit>

#include "cuda/runs.cuh"
#include "functions/sums.h"

namespace fibril::cuda {

/// One block's work on a strip of columns. `term(entry, column)` gives a `Sum`.
template <class Sum, class Term>
class Stage {
 public:
  static constexpr int capacity = (24 << 10) / sizeof(Sum);
  static constexpr int widest_strip = 32;
  static constexpr int lanes = 4;  ///< The number of partial totals that `deal_terms` uses.

  struct Sizes {
    std::int64_t width;
    bool deals;  ///< Whether a sum is spread over several totals, as by `deal_terms`.
    int shift;   ///< A strip has 2^shift columns.
    int room;    ///< How many entries' terms fit in shared memory. A multiple of `lanes`.
  };

  FIBRIL_KERNEL Stage(const Sizes& sizes, const Term& term, std::int64_t strip, Sum* terms)
      : sizes_(sizes), term_(term), first_column_(strip << sizes.shift), terms_(terms) {}

  /// Sums runs whose entries all fit in shared memory together.
  template <class Collect>
  FIBRIL_KERNEL void sum_short(const Column& starts, Range runs, const Collect& collect) const {
    const std::int64_t base = starts[runs.begin];
    load({base, starts[runs.end]});
    share({0, runs.size() << sizes_.shift}, [&](std::int64_t k) {
      const std::int64_t run = runs.begin + (k >> sizes_.shift);
      const Range own{starts[run] - base, starts[run + 1] - base};
      Sum total{};
      if (sizes_.deals) {
        total = sum_of<Sum>(own.begin, own.end, [&](std::int64_t i) { return staged(i, k); });
      } else {
        for (std::int64_t i = own.begin; i < own.end; ++i) total += staged(i, k);
      }
      if (column_of(k) < sizes_.width) collect(run, column_of(k), total);
    });
  }

  /// Sums one run of any length. `totals` has room for `lanes` totals for each column of a strip.
  template <class Collect>
  FIBRIL_KERNEL void sum_long(std::int64_t run, Range entries, Sum* totals,
                              const Collect& collect) const {
    const int used = sizes_.deals && entries.size() >= fewest_dealt_terms ? lanes : 1;
    const std::int64_t dealt_end = entries.end - (entries.size() % used);
    share({0, used << sizes_.shift}, [&](std::int64_t k) { totals[k] = Sum{}; });
    for (std::int64_t begin = entries.begin; begin < dealt_end; begin += sizes_.room) {
      const Range some{begin, std::min(begin + sizes_.room, dealt_end)};
      load(some);
      share({0, used << sizes_.shift}, [&](std::int64_t k) {
        Sum total = totals[k];
        for (std::int64_t i = k >> sizes_.shift; i < some.size(); i += used) total += staged(i, k);
        totals[k] = total;
      });
    }
    wait_for_block();
    share({0, 1 << sizes_.shift}, [&](std::int64_t k) {
      if (column_of(k) >= sizes_.width) return;
      const auto lane = [&](int number) { return totals[(number << sizes_.shift) + k]; };
      Sum total = used == 1 ? lane(0) : (lane(0) + lane(1)) + (lane(2) + lane(3));
      for (std::int64_t i = dealt_end; i < entries.end; ++i) total += term_(i, column_of(k));
      collect(run, column_of(k), total);
    });
  }

 private:
  // In a number k, the lowest bits name a column of the strip.
  FIBRIL_KERNEL int in_strip(std::int64_t k) const {
    return static_cast<int>(k) & ((1 << sizes_.shift) - 1);
  }
  FIBRIL_KERNEL std::int64_t column_of(std::int64_t k) const { return first_column_ + in_strip(k); }
  FIBRIL_KERNEL Sum staged(std::int64_t i, std::int64_t k) const {
    return terms_[(static_cast<int>(i) << sizes_.shift) + in_strip(k)];
  }

  FIBRIL_KERNEL void load(Range entries) const {
    wait_for_block();
    const std::int64_t count = entries.size() << sizes_.shift;
    share({0, batch_count(count)}, [&](std::int64_t batch) {
      const Indices at = indices_of(batch, count);
      const Batch<Sum> found = each([&](int k) {
        return term_(entries.begin + (at[k] >> sizes_.shift),
                     std::min(column_of(at[k]), sizes_.width - 1));
      });
      for (int k = 0; k < batch_size; ++k) terms_[at[k]] = found[k];
    });
    wait_for_block();
  }

  const Sizes& sizes_;
  const Term& term_;
  std::int64_t first_column_;
  Sum* terms_;
};

/// The `total_pieces` argument of `total_runs`, which sums each piece with a `Stage`.
template <class Sum, class Term>
struct StagedSums {
  template <class Collect>
  void operator()(Collect collect) const {
    using Block = Stage<Sum, Term>;
    const auto strip =
        std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(width, Block::widest_strip));
    const int shift = std::countr_zero(strip);
    const int room = std::min<int>(Block::capacity >> shift, Block::lanes * tuning.staged_rounds);
    const typename Block::Sizes sizes{width, deals, shift, room};
    // A block takes the pieces that start within its `reach` units of work, so only its last piece
    // can overflow shared memory.
    const std::int64_t reach = room * 3 / 4;
    const std::int64_t groups = ceil_div(entries + pieces.count(), reach);
    const std::int64_t strips = ceil_div(width, 1 << shift);
    const Array cuts = cut_by_work(pieces.starts, groups, reach);
    const Column firsts(cuts);
    const Column starts(pieces.starts);
    const Term own_term = term;
    for_each_task(groups * strips, [=] FIBRIL_KERNEL(std::int64_t task) {
      FIBRIL_BLOCK_ARRAY(Sum, terms, Block::capacity);
      FIBRIL_BLOCK_ARRAY(Sum, totals, Block::lanes * Block::widest_strip);
      const Range own{firsts[task / strips], firsts[(task / strips) + 1]};
      if (own.size() == 0) return;
      const Block block(sizes, own_term, task % strips, terms);
      const bool all_fit = starts[own.end] - starts[own.begin] <= sizes.room;
      const std::int64_t last = own.end - 1;
      block.sum_short(starts, {own.begin, all_fit ? own.end : last}, collect);
      if (!all_fit) block.sum_long(last, {starts[last], starts[own.end]}, totals, collect);
    });
  }

  const Pieces& pieces;
  std::int64_t entries;
  std::int64_t width;
  bool deals;
  Term term;
};

/// Cell (run, column) of the row-major result becomes the sum of the terms of the run's entries.
template <class Sum, class Term>
void sum_terms(const Pieces& pieces, std::int64_t entries, std::int64_t width, bool deals,
               Term term, ArrayView result) {
  if (result.size() == 0) return;
  total_runs<Sum>(pieces, width, StagedSums<Sum, Term>{pieces, entries, width, deals, term},
                  WriteTotals{result, width});
}

}  // namespace fibril::cuda
