#include "cpu/kernels/fold.h"

#include "cpu/kernels/executor.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {
namespace {

/// Some values in the dtype that a fold takes: where they lie, or cast into room of its own.
class FoldInput {
 public:
  FoldInput(const Array& values, const cpu::Fold& fold, std::int64_t most)
      : values_(values), casts_(fold.reads_values() && values.dtype() != fold.input()) {
    if (casts_) room_ = Buffer(fold.input(), std::min(most, values.size()));
  }

  const void* operator[](Range range) const {
    if (!casts_) return address_of(values_, range.begin);
    cpu::cast_elements(values_, range, room_.dtype(), room_.at(0));
    return room_.at(0);
  }

 private:
  const Array& values_;
  bool casts_;
  Buffer room_;
};

/// Calls `take(states, runs)` for batches of runs, none of which is longer than a chunk.
template <class Take>
void fold_batches(const Array& starts, const Array& values, const cpu::Fold& fold, Take take) {
  const Index* at = elements<Index>(starts);
  Shares(at, starts.size() - 1).run([&](int, Range runs) {
    const FoldInput input(values, fold, std::max(tuning.chunk, tuning.tile));
    const cpu::States states(fold, std::min(runs.size(), tuning.tile));
    for (Range batch{runs.begin, runs.begin}; batch.end < runs.end; batch.begin = batch.end) {
      batch = next_batch(at, {batch.begin, runs.end});
      fold.start_runs(states[0], at + batch.begin, input[{at[batch.begin], at[batch.end]}],
                      batch.size());
      take(states, batch);
    }
  });
}

}  // namespace

Array fold_along(const Array& starts, const Array& values, const cpu::Fold& fold, Dtype dtype) {
  const Buffer results(dtype, starts.size() - 1);
  const std::optional<Chunks> chunks = cut_long_fibers(starts);
  if (!chunks) {
    fold_batches(starts, values, fold, [&](const cpu::States& states, Range runs) {
      states.finish({0, runs.size()}, results, runs.begin);
    });
    return results.array();
  }
  const cpu::States all(fold, chunks->starts.size() - 1);
  fold_batches(chunks->starts, values, fold, [&](const cpu::States& states, Range runs) {
    all.copy_from(runs.begin, states[0], runs.size());
  });
  const std::vector<std::int64_t>& first = chunks->first_of_fiber;
  for (std::int64_t run = 0; run < results.size(); ++run) {
    all.copy_from(run, all[first[run]]);
    for (std::int64_t chunk = first[run] + 1; chunk < first[run + 1]; ++chunk) {
      fold.merge(all[run], all[chunk], 1);
    }
  }
  all.finish({0, results.size()}, results, 0);
  return results.array();
}

Array fold_across(const Array& inner, std::int64_t extent, const Array& values,
                  const cpu::Fold& fold, Dtype dtype) {
  const Parts chunks(values.size(), scatter_chunks(values.size(), extent));
  const cpu::States states(fold, chunks.size() * extent);
  parallel_for(chunks.size(), threads_for(values.size()), [&](std::int64_t chunk) {
    const FoldInput input(values, fold, tuning.tile);
    fold.clear(states[chunk * extent], extent);
    for_each_tile(chunks[static_cast<int>(chunk)], [&](Range tile) {
      fold.scatter(states[chunk * extent], elements<Index>(inner) + tile.begin, input[tile],
                   tile.size());
    });
  });
  return states.merge_chunks(chunks.size(), extent, dtype);
}

}  // namespace fibril::fibers
