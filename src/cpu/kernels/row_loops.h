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
  BlockShape block;  ///< Of each entry. Plain fibers have blocks of one cell.
  const void* rows;
  std::int64_t width;  ///< Of the rows, and of those of the sums.
  bool is_far;         ///< Whether the rows that coordinates name are too many to stay in cache.
};

/// Sets a row of `sums` for each of the fibers, from the first on: its values times the rows that
/// its coordinates name.
void gather_loop(const RowOperands& operands, Range fibers, void* sums);

/// Adds each value times its fiber's row to the row of `sums` that its coordinate names, if that
/// lies in the window.
void scatter_loop(const RowOperands& operands, Range fibers, std::optional<Range> window,
                  void* sums);

/// The same for blocks, in which a fiber or a coordinate stands for several rows.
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
