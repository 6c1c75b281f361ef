// Ordering the values of each run. A run's unstored cells all hold the fill, so in sorted order
// they are one gap, between the entries below the fill and the others.
#pragma once

#include "cpu/kernels/executor.h"
#include "cpu/kernels/ordinals.h"

namespace fibril::fibers {

/// For each entry, 1 if it is among the `count` largest of its fiber, and else 0. The first of
/// equal values wins. Each thread needs room for a batch, or for the longest fiber.
/// O(fibers + entries) on average.
Array flag_largest(const Array& starts, const Array& values, cpu::Ranking ranking,
                   std::int64_t count);

/// Cuts each run wherever inner[i] / group changes, and returns the starts of the non-empty pieces.
/// `inner` and the result are int64. O(runs + entries).
Array cut_into_groups(Starts starts, const Array& inner, std::int64_t group);

struct SortedRuns {
  Array sources;  ///< The position of each entry before the sort.
  Array inner;
};

/// Sorts each run of `extent` cells stably by its ordinals. Returns each sorted entry's old
/// position and new coordinate. O(n log n) for a run of n entries.
SortedRuns sort_runs(Starts starts, const cpu::Ordinals& ordinals, std::int64_t extent);

/// The stable argsort of rows that store all `extent` cells: for each sorted cell, its old position
/// within its row. O(cells + n log n), where n cells differ from the fill.
Array sort_rows(const cpu::Ordinals& ordinals, std::int64_t extent);

}  // namespace fibril::fibers
