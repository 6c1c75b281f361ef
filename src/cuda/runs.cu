#include "core/shape.h"
#include "cuda/runs.cuh"
#include "cuda/search.cuh"
#include "plan/kernels.h"

namespace fibril::cuda {
namespace {

/// Numbers the pieces by a formula, since counting them would take a round trip. A run gets one
/// piece, and one more for each multiple of the step that it passes. Its last may then be empty.
class Cutter {
 public:
  Cutter(const Array& run_starts, const SortedEntries& sorted, Summation summation,
         const Array& bounds)
      : starts_(run_starts),
        order_(sorted.order),
        bounds_(bounds),
        has_bounds_(bounds),
        summation_(summation),
        entries_(sorted.entries.size()),
        step_(summation.cuts == Summation::Cuts::chunks ? tuning.chunk : tuning.tile) {}

  /// The number of the first piece of `run`, which starts at entry `start`.
  FIBRIL_KERNEL std::int64_t first_piece(std::int64_t run, std::int64_t start) const {
    return summation_.cuts == Summation::Cuts::parts ? run * summation_.parts
                                                     : run + (start / step_);
  }

  FIBRIL_KERNEL Range entries_of(std::int64_t run) const {
    return {starts_[run], starts_[run + 1]};
  }

  FIBRIL_KERNEL std::int64_t start_of(Range run, std::int64_t k) const {
    if (k == 0) return run.begin;
    if (summation_.cuts == Summation::Cuts::chunks)
      return std::min(run.begin + (k * step_), run.end);
    if (summation_.cuts == Summation::Cuts::tiles) return ((run.begin / step_) + k) * step_;
    const std::int64_t bound = has_bounds_ ? bounds_[k] : part_start(entries_, summation_.parts, k);
    return first_not(run, [&](std::int64_t i) { return order_[i] < bound; });
  }

 private:
  Column starts_;
  Column order_;
  Column bounds_;
  bool has_bounds_;
  Summation summation_;
  std::int64_t entries_;
  std::int64_t step_;
};

void write_pieces(const Cutter& cutter, const Pieces& pieces) {
  const std::int64_t runs = pieces.runs;
  const Column starts(pieces.starts);
  const Column places(pieces.places);
  const Column spare_runs(pieces.spare_runs);
  const Column spare_counts(pieces.spare_counts);
  for_each_index(runs, [=] FIBRIL_KERNEL(std::int64_t run) {
    const Range entries = cutter.entries_of(run);
    const std::int64_t first = cutter.first_piece(run, entries.begin);
    const std::int64_t count = cutter.first_piece(run + 1, entries.end) - first;
    // A run of n > 1 pieces adds n - 1 extra pieces and needs n spare slots, so two slots for each
    // extra piece are enough.
    const std::int64_t slot = 2 * (first - run);
    for (std::int64_t k = 0; k < count; ++k) {
      starts.set(first + k, cutter.start_of(entries, k));
      places.set(first + k, count == 1 ? run : runs + slot + k);
    }
    if (count > 1) {
      spare_runs.set(slot, run);
      spare_counts.set(slot, count);
    }
    if (run == runs - 1) starts.set(first + count, entries.end);
  });
}

}  // namespace

SortedEntries sorted_on(const Entries& entries, const Shape& shape, const Axes& axes) {
  const Entries keys = sorted({items_at(entries.columns, axes), counting(entries.size())},
                              {items_at(shape, axes), Format()}, static_cast<int>(axes.size()));
  Entries all{entries.columns, gather(entries.values, keys.values)};
  for (int axis = 0; Array & column : all.columns) {
    const auto key = std::ranges::find(axes, axis++);
    column = key == axes.end() ? gather(column, keys.values) : keys.columns[key - axes.begin()];
  }
  return {all, keys.values};
}

SortedEntries sorted_on(const Tensor& tensor, const Axes& axes) {
  const Entries entries = entries_by_axis(tensor);
  if (is_sorted_on(layout_of(tensor), axes)) return {entries, {}};
  return sorted_on(entries, tensor.shape(), axes);
}

Array starts_of_runs(const Entries& sorted, const Axes& columns) {
  const Entries keys{items_at(sorted.columns, columns), sorted.values};
  const Marks heads(keys.flag_heads(static_cast<int>(columns.size())));
  return heads.list(columns.empty() ? std::min<std::int64_t>(keys.size(), 1) : heads.count(), true);
}

Array starts_of_keys(const Array& sorted_keys, std::int64_t count) {
  const std::int64_t size = sorted_keys.size();
  const Array starts = allocate(index_dtype(size), Natural(count) += 1);
  const Column keys(sorted_keys);
  const Column out(starts);
  for_each_index(starts.size(), [=] FIBRIL_KERNEL(std::int64_t key) {
    out.set(key, count_below(keys, size, key));
  });
  return starts;
}

Array starts_of_fibers(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  if (stores_fiber_starts(layout)) return TensorState::of(tensor).levels().back().positions;
  std::vector<Array> columns = stored_entries(tensor).columns;
  columns.pop_back();
  const Shape outer(layout.level_sizes().begin(), layout.level_sizes().end() - 1);
  return starts_of_keys(weighted_sum(columns, strides_of(outer), tensor.nnz()), *cell_count(outer));
}

Array cut_by_work(const Array& starts, std::int64_t count, std::int64_t numerator,
                  std::int64_t denominator) {
  const std::int64_t runs = starts.size() - 1;
  const Array firsts = allocate(index_dtype(runs), count + 1);
  const Column at(starts);
  const Column out(firsts);
  for_each_index(firsts.size(), [=] FIBRIL_KERNEL(std::int64_t k) {
    const std::int64_t before = k * numerator / denominator;
    out.set(k, first_not({0, runs}, [&](std::int64_t run) { return at[run] + run < before; }));
  });
  return firsts;
}

Pieces::Pieces(const Array& run_starts, const SortedEntries& sorted, Summation summation,
               const Array& bounds)
    : runs(run_starts.size() - 1), starts(run_starts) {
  const Cutter cutter(run_starts, sorted, summation, bounds);
  const std::int64_t pieces = cutter.first_piece(runs, sorted.entries.size());
  if (pieces == runs) return;
  const std::int64_t spare = 2 * (pieces - runs);
  const Dtype dtype = index_dtype(runs + spare);
  starts = allocate(index_dtype(sorted.entries.size()), pieces + 1);
  places = allocate(dtype, pieces);
  spare_runs = allocate(dtype, spare);
  spare_counts = allocate(dtype, spare);
  clear(spare_counts);
  write_pieces(cutter, *this);
}

}  // namespace fibril::cuda
