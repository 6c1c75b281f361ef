// Ordering the values of each run. A run's unstored cells all hold the fill, so in sorted order
// they are one gap, between the entries below the fill and the others.
#pragma once

#include "cpu/kernels/executor.h"
#include "cpu/kernels/ordinals.h"

namespace fibril::fibers {

/// For each entry, 1 if it is among the `count` largest of its fiber, and else 0. The first of
/// equal values wins. Each thread needs room for a batch, or for the longest fiber.
Array flag_largest(const Array& starts, const Array& values, cpu::Ranking ranking,
                   std::int64_t count);

/// The starts of the runs' parts in which the coordinates share their quotient by `group`.
Array cut_into_groups(Starts starts, const Array& inner, std::int64_t group);

struct SortedRuns {
  Array sources;  ///< Where each entry was.
  Array inner;
};

/// Of runs of `extent` cells.
SortedRuns sort_runs(Starts starts, const cpu::Ordinals& ordinals, std::int64_t extent);

/// The same for rows that store every cell: each cell's source, counted within its row.
Array sort_rows(const cpu::Ordinals& ordinals, std::int64_t extent);

}  // namespace fibril::fibers
