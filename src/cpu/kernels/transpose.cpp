#include "cpu/kernels/transpose.h"

#include "cpu/kernels/executor.h"
#include "cpu/kernels/locality.h"
#include "plan/kernels.h"

namespace fibril::fibers {

bool transposes_in_cache(const Array& inner) {
  return inner.size() <= tuning.cached_entries || is_local(inner);
}

Fibers transpose(const Fibers& source) {
  trace("transpose");
  const NarrowPattern pattern = source.narrow_pattern();
  const std::int64_t columns = source.extent;
  // Each share of the rows has a cursor for each column, so the shares are limited to keep the
  // cursors fewer than the entries.
  const auto most_shares = std::max<std::int64_t>(source.entries() / (2 * columns + 1), 1);
  const auto shares = Shares::exactly(
      static_cast<int>(std::min<std::int64_t>(threads_for(source.entries()), most_shares)),
      pattern.starts, source.count(), 1);
  const Buffer cursors(Dtype::int32, shares.size() * columns);
  const auto cursors_of = [&](int share) { return cursors.data<Index32>() + (share * columns); };
  shares.run([&](int share, Range rows) {
    Index32* counts = cursors_of(share);
    std::fill_n(counts, columns, 0);
    const std::int64_t end = pattern.starts[rows.end];
#pragma GCC unroll 4
    for (std::int64_t i = pattern.starts[rows.begin]; i < end; ++i) ++counts[pattern.inner[i]];
  });

  const Buffer starts(Dtype::int32, columns + 1);
  Index32 total = 0;
  for (std::int64_t column = 0; column < columns; ++column) {
    starts.data<Index32>()[column] = total;
    for (int share = 0; share < shares.size(); ++share) {
      total += std::exchange(cursors_of(share)[column], total);
    }
  }
  starts.data<Index32>()[columns] = total;

  // Each column is a stream of writes, and the processor fetches ahead for only a few streams.
  const bool prefetches = source.entries() > tuning.cached_entries;
  return build_fibers(
      starts.array(), source.values.dtype(), source.count(),
      [&]<class Value>(Output<Value> output) {
        shares.run([=, values = elements<Value>(source.values)](int share, Range rows) {
          Index32* next = cursors_of(share);
          const NarrowOutput<Value> to{output.inner.template as<Index32>(), output.values};
          const NarrowPattern from = pattern;
          const Value* from_values = values;
          std::int64_t i = from.starts[rows.begin];
          for (std::int64_t row = rows.begin; row < rows.end; ++row) {
            for (const std::int64_t end = from.starts[row + 1]; i < end; ++i) {
              const Index32 place = next[from.inner[i]]++;
              if (prefetches) {
                __builtin_prefetch(to.inner + place + 16, 1);
                __builtin_prefetch(to.values + place + 8, 1);
              }
              to.inner[place] = static_cast<Index32>(row);
              to.values[place] = from_values[i];
            }
          }
        });
      });
}

}  // namespace fibril::fibers
