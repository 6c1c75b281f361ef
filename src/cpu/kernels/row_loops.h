// The innermost loops of a product with dense rows. They are tuned for the CPU, and each runs on
// one thread. row_product.cpp shares the fibers out among them.
#pragma once

#include <optional>

#include "core/parallel.h"
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/number_types.h"

namespace fibril::fibers {

struct RowOperands {
  NumberTypes types;
  NarrowPattern pattern;
  const void* values;
  BlockShape block;  ///< The shape of each entry. Plain fibers have blocks of one cell.
  const void* rows;
  std::int64_t width;  ///< The number of columns in `rows` and in the sums.
  bool is_far;         ///< Whether the rows that coordinates name are too many to stay in cache.
};

/// Sets row k of `sums` to the product of fiber `fibers.begin + k` with the dense rows.
/// O((fibers + entries) * width).
void gather_loop(const RowOperands& operands, Range fibers, void* sums);

/// For each entry whose coordinate lies in `window`, adds the value times its fiber's dense row to
/// the row of `sums` that the coordinate names. O(fibers + entries * width).
void scatter_loop(const RowOperands& operands, Range fibers, std::optional<Range> window,
                  void* sums);

/// `gather_loop` and `scatter_loop` for blocks, where a fiber or a coordinate stands for several
/// rows.
void gather_blocks_loop(const RowOperands& operands, Range fibers, void* sums);
void scatter_blocks_loop(const RowOperands& operands, Range fibers, std::optional<Range> window,
                         void* sums);

inline Range entries_of(const NarrowPattern& pattern, std::int64_t fiber,
                        const std::optional<Range>& window) {
  if (!window) return {pattern.starts[fiber], pattern.starts[fiber + 1]};
  return {pattern.first_at_least(fiber, static_cast<Index32>(window->begin)),
          pattern.first_at_least(fiber, static_cast<Index32>(window->end))};
}

}  // namespace fibril::fibers
