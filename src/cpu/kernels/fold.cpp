#include "cpu/kernels/fold.h"

#include "cpu/kernels/executor.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// A callback that receives the states of some fibers. State 0 belongs to `fibers.begin`.
using TakeStates = FunctionRef<void(const cpu::States&, Range fibers)>;

const void* read_input(const cpu::Fold& fold, const Array& values, Range some, Buffer& room) {
  return read_as(fold.reads_values() ? fold.input() : values.dtype(), values, some, room);
}

/// Folds the fibers a batch at a time. Requires that no fiber is longer than a chunk.
void fold_batches(const Array& starts, const Array& values, cpu::Positions positions,
                  const cpu::Fold& fold, TakeStates take) {
  const Indices at = starts;
  Shares(at, starts.size() - 1).run([&](int, Range fibers) {
    const cpu::States states(fold, std::min(fibers.size(), tuning.tile));
    Buffer start_room;
    Buffer value_room;
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_batch(at, {batch.begin, fibers.end});
      const Range entries{at[batch.begin], at[batch.end]};
      fold.start_runs(
          states[0], at.is_wide() ? rebase(at, batch, start_room) : at.as<Index32>() + batch.begin,
          read_input(fold, values, entries, value_room), positions + entries.begin, batch.size());
      take(states, batch);
    }
  });
}

/// The chunks of a long fiber are folded apart, perhaps by several threads, and merged in order.
void fold_fibers(const Array& starts, const Array& values, cpu::Positions positions,
                 const cpu::Fold& fold, TakeStates take) {
  trace("fold_along");
  const std::optional<Chunks> chunks = cut_long_fibers(starts);
  if (!chunks) return fold_batches(starts, values, positions, fold, take);
  const cpu::States all(fold, chunks->starts.size() - 1);
  fold_batches(chunks->starts, values, positions, fold, [&](const cpu::States& states, Range some) {
    all.copy_from(some.begin, states[0], some.size());
  });
  const std::vector<std::int64_t>& first = chunks->first_of_fiber;
  for (std::int64_t fiber = 0; fiber + 1 < starts.size(); ++fiber) {
    all.copy_from(fiber, all[first[fiber]]);
    for (std::int64_t chunk = first[fiber] + 1; chunk < first[fiber + 1]; ++chunk) {
      fold.merge(all[fiber], all[chunk], 1);
    }
  }
  take(all, {0, starts.size() - 1});
}

}  // namespace

Array fold_along(const Array& starts, const Array& values, const cpu::Fold& fold, Dtype dtype,
                 cpu::Positions positions) {
  const Buffer results(dtype, starts.size() - 1);
  fold_fibers(starts, values, positions, fold, [&](const cpu::States& states, Range fibers) {
    states.finish({0, fibers.size()}, results, fibers.begin);
  });
  return results.array();
}

Array fold_ragged(const Array& starts, const Array& values, const Array& cells,
                  const cpu::Fold& fold, Dtype dtype) {
  const Buffer results(fold.output(), cells.size());
  fold_fibers(starts, values, {}, fold, [&](const cpu::States& states, Range fibers) {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      fold.finish_group(states[fiber - fibers.begin], elements<std::int64_t>(cells)[fiber],
                        results.at(fiber));
    }
  });
  return cpu::as_dtype(results.array(), dtype);
}

Array fold_across(const Keys& keys, std::int64_t extent, const Array& values, const cpu::Fold& fold,
                  Dtype dtype) {
  trace("fold_across");
  const Parts chunks(values.size(), scatter_chunks(values.size(), extent));
  const cpu::States states(fold, chunks.size() * extent);
  parallel_for(chunks.size(), threads_for(values.size()), [&](std::int64_t chunk) {
    Buffer key_room;
    Buffer value_room;
    fold.clear(states[chunk * extent], extent);
    for_each_tile(chunks[static_cast<int>(chunk)], [&](Range tile) {
      fold.scatter(states[chunk * extent],
                   static_cast<const Index32*>(keys.read(Dtype::int32, tile, key_room)),
                   read_input(fold, values, tile, value_room), tile.size());
    });
  });
  return states.merge_chunks(chunks.size(), extent, dtype);
}

}  // namespace fibril::fibers
