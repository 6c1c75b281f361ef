// Folding runs of entries of any length, with neighbouring threads reading neighbouring entries.
//
// One thread takes a short run. A longer one is cut into pieces, a warp folds each piece, and
// another warp merges the pieces' results. The order of the merges depends on the run's length
// alone, so results repeat from call to call, but may differ from the CPU's in their rounding.
//
// A *fold* has a type `State`, `of(range)` for the state of a few consecutive entries, and
// `merge(state, later)`. Merging the state of no entries must change nothing.
#pragma once

#include "cuda/search.cuh"

namespace fibril::cuda {

/// Folds a non-empty range with all threads of a warp. Only the warp's first thread gets the
/// result.
template <class Fold>
FIBRIL_KERNEL auto fold_in_warp(const Fold& fold, Range range) {
  constexpr std::int64_t most_for_a_thread = 8;
  const std::int64_t each = std::min(ceil_div(range.size(), warp_size), most_for_a_thread);
  const auto round_from = [&](std::int64_t first) {
    return merge_across_warp(fold, [&](int lane) {
      const std::int64_t begin = std::min(first + (lane * each), range.end);
      return fold.of({begin, std::min(begin + each, range.end)});
    });
  };
  typename Fold::State total = round_from(range.begin);
  for (std::int64_t at = range.begin + (each * warp_size); at < range.end; at += each * warp_size) {
    fold.merge(total, round_from(at));
  }
  return total;
}

/// The entries are divided into windows of `piece` entries, and a warp takes the pieces that start
/// in its window. Every piece's number thus follows from a formula. Counting the pieces instead
/// would take a round trip to the host.
template <class Fold, class Finish>
struct RunFolder {
  using State = typename Fold::State;
  static constexpr std::int64_t shortest_long = warp_size;

  /// Folds and finishes a short run. A long run is only recorded in `long_runs`.
  FIBRIL_KERNEL void visit_run(std::int64_t run) const {
    const Range entries = entries_of(run);
    if (entries.size() < shortest_long) return finish(run, fold.of(entries));
    long_runs.set(entries.begin / shortest_long, run + 1);
  }

  FIBRIL_KERNEL void fold_pieces(std::int64_t window) const {
    const std::int64_t start = window * piece;
    if (const Range run = entries_of(run_at(start)); run.begin < start) {
      const std::int64_t begin = start + (run.begin % piece);
      if (begin < run.end) keep(fold_piece(begin, run), later_pieces[window]);
    }
    for (std::int64_t at = start; at < std::min(start + piece, count); at += shortest_long) {
      const std::int64_t run = long_runs[at / shortest_long] - 1;
      if (run < 0) continue;
      const Range entries = entries_of(run);
      const State state = fold_piece(entries.begin, entries);
      if (entries.size() > piece) keep(state, first_pieces[window]);
      if (entries.size() <= piece && leads_warp()) finish(run, state);
    }
  }

  /// Finishes the run of several pieces that starts in this window, if there is one.
  FIBRIL_KERNEL void merge_pieces(std::int64_t window) const {
    const std::int64_t run = run_at(std::min((window + 1) * piece, count) - 1);
    const Range entries = entries_of(run);
    if (entries.begin / piece != window || entries.size() <= piece) return;
    State total = first_pieces[window];
    const Range later{window + 1, window + ceil_div(entries.size(), piece)};
    fold.merge(total, fold_in_warp(LaterPieces{*this}, later));
    if (leads_warp()) finish(run, total);
  }

  struct LaterPieces {
    using State = typename Fold::State;

    FIBRIL_KERNEL State of(Range windows) const {
      State total = folder.fold.of({0, 0});
      for (std::int64_t w = windows.begin; w < windows.end; ++w)
        merge(total, folder.later_pieces[w]);
      return total;
    }

    FIBRIL_KERNEL void merge(State& total, const State& later) const {
      folder.fold.merge(total, later);
    }

    const RunFolder& folder;
  };

  FIBRIL_KERNEL Range entries_of(std::int64_t run) const { return {starts[run], starts[run + 1]}; }

  FIBRIL_KERNEL std::int64_t run_at(std::int64_t entry) const {
    return count_below(starts, runs, entry + 1) - 1;
  }

  FIBRIL_KERNEL State fold_piece(std::int64_t begin, Range run) const {
    return fold_in_warp(fold, {begin, std::min(begin + piece, run.end)});
  }

  FIBRIL_KERNEL static void keep(const State& state, State& place) {
    if (leads_warp()) place = state;
  }

  Fold fold;
  Finish finish;
  Column starts;
  std::int64_t runs;
  std::int64_t count;
  std::int64_t piece;
  Column long_runs;  ///< For each `shortest_long` entries, 1 + the long run that starts among them.
  State* first_pieces;
  State* later_pieces;
};

/// Queues `finish(run, state)` for each run. There are `count` entries in all, so `count` is the
/// last element of `starts`.
template <class Fold, class Finish>
void fold_runs(const Array& starts, std::int64_t count, const Fold& fold, const Finish& finish) {
  using Folder = RunFolder<Fold, Finish>;
  const std::int64_t runs = starts.size() - 1;
  const std::int64_t piece = warp_size * tuning.warp_piece_rounds;
  const std::int64_t windows = ceil_div(count, piece);
  const Array long_runs = allocate(index_dtype(runs), ceil_div(count, Folder::shortest_long));
  const Array room = allocate(Dtype::uint8, 2 * windows * sizeof(typename Fold::State));
  auto* states = address_as<typename Fold::State>(room);
  const Folder folder{fold,      finish, starts,          runs, count, piece,
                      long_runs, states, states + windows};

  clear(long_runs);
  for_each_index(runs, [=] FIBRIL_KERNEL(std::int64_t run) { folder.visit_run(run); });
  for_each_warp(windows, [=] FIBRIL_KERNEL(std::int64_t window) { folder.fold_pieces(window); });
  for_each_warp(windows, [=] FIBRIL_KERNEL(std::int64_t window) { folder.merge_pieces(window); });
}

}  // namespace fibril::cuda
