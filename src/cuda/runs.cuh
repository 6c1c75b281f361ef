// Runs of entries that are summed together, and the pieces that plan/summation.h cuts them into.
#pragma once

#include "core/buffer.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {

struct SortedEntries {
  Entries entries;
  Array order;  ///< Each entry's position before the sort. Absent if no sort was needed.
};

/// Entries with a column for each axis, sorted stably on some of them.
SortedEntries sorted_on(const Entries& entries, const Shape& shape, const Axes& axes);
SortedEntries sorted_on(const Tensor& tensor, const Axes& axes);

/// The start of each run of entries that agree on these columns, followed by the number of entries.
Array starts_of_runs(const Entries& sorted, const Axes& columns);

/// Like `starts_of_runs`, but with a run, perhaps empty, for each key below `count`.
Array starts_of_keys(const Array& sorted_keys, std::int64_t count);

/// The table of fiber starts, for a tensor that the plan can view as fibers.
Array starts_of_fibers(const Tensor& tensor);

/// Divides runs by their work, which is 1 for each entry and 1 for the run itself. Element k, for k
/// from 0 to `count`, is the first run with at least k * numerator / denominator work before it.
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

  /// Where each piece's total goes. For a run's only piece, this is the run's number. Otherwise it
  /// is `runs` plus the number of a spare slot. A run's spare slots are consecutive.
  Array places;
  /// At the first spare slot of each run, these hold the run and its number of pieces. At other
  /// slots, `spare_counts` is 0.
  Array spare_runs;
  Array spare_counts;
};

/// Receives `width` totals for each piece. If the piece is a whole run, this calls
/// `finish(run, column, total)`. Otherwise the total is stored in a spare slot.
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

/// Calls `total_pieces(collector)` to queue each piece's totals. The pieces of each run are then
/// added in order, and the sums are passed to `finish`.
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
