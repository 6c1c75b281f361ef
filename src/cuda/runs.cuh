// Runs of entries that are summed together, and the pieces that plan/summation.h cuts them into.
#pragma once

#include "core/buffer.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {

struct SortedEntries {
  Entries entries;
  Array order;  ///< Each one's place before the sort. There is none if they were in order.
};

/// Entries with a column for each axis, sorted stably on some of them.
SortedEntries sorted_on(const Entries& entries, const Shape& shape, const Axes& axes);
SortedEntries sorted_on(const Tensor& tensor, const Axes& axes);

/// Where each run of entries that agree on these columns starts, and last their number.
Array starts_of_runs(const Entries& sorted, const Axes& columns);

/// The same with a run, perhaps empty, for each number below `count` that the keys might hold.
Array starts_of_keys(const Array& sorted_keys, std::int64_t count);

/// The same for a tensor that the plan can see as fibers.
Array starts_of_fibers(const Tensor& tensor);

/// For sharing out runs by their work, which is 1 for each entry and 1 for the run itself. Gives
/// the first run that has at least (k * numerator) / denominator work before it, for k up to count.
Array cut_by_work(const Array& starts, std::int64_t count, std::int64_t numerator,
                  std::int64_t denominator = 1);

/// Runs cut into pieces, some of which are empty. Nothing here needs a round trip.
struct Pieces {
  /// `bounds` has the place in storage at which each part starts. By default the parts are equal.
  Pieces(const Array& run_starts, const SortedEntries& sorted, Summation summation,
         const Array& bounds = {});

  std::int64_t count() const { return starts.size() - 1; }

  std::int64_t runs;
  Array starts;

  /// Where a piece's total goes. That is its run if it is the only one, and else `runs` plus the
  /// number of a spare slot. A run's spare slots are consecutive.
  Array places;
  /// For the first spare slot of each run, the run and its number of pieces. Elsewhere that is 0.
  Array spare_runs;
  Array spare_counts;
};

/// Takes `width` totals for each piece, and calls `finish(run, column, total)` for each run.
template <class Total, class Finish>
struct Collector {
  FIBRIL_KERNEL void operator()(std::int64_t piece, std::int64_t column, const Total& total) const {
    const std::int64_t place = places[piece];
    if (place < runs) return finish(place, column, total);
    spare[((place - runs) * width) + column] = total;
  }

  Finish finish;
  Column places;
  std::int64_t runs;
  std::int64_t width;
  Total* spare;
};

/// Has `total_pieces(collector)` queue each piece's totals. Those of one run are then added in
/// order.
template <class Total, class TotalPieces, class Finish>
void total_runs(const Pieces& pieces, std::int64_t width, TotalPieces total_pieces, Finish finish) {
  const std::int64_t spare_totals = pieces.spare_counts.size() * width;
  const Array room = allocate(Dtype::uint8, Natural(spare_totals) * sizeof(Total));
  auto* spare = address_as<Total>(room);
  total_pieces(Collector<Total, Finish>{finish, pieces.places, pieces.runs, width, spare});
  const Column runs(pieces.spare_runs);
  const Column counts(pieces.spare_counts);
  for_each_index(spare_totals, [=] FIBRIL_KERNEL(std::int64_t i) {
    const std::int64_t count = counts[i / width];
    if (count == 0) return;
    Total total = spare[i];
    for (std::int64_t k = 1; k < count; ++k) total += spare[i + (k * width)];
    finish(runs[i / width], i % width, total);
  });
}

/// A `finish` that casts the totals to row-major cells.
struct WriteTotals {
  template <class Total>
  FIBRIL_KERNEL void operator()(std::int64_t run, std::int64_t column, const Total& total) const {
    cells.set((run * width) + column, total);
  }

  Cells cells;
  std::int64_t width = 1;
};

}  // namespace fibril::cuda
