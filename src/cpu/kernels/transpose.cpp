#include "cpu/kernels/transpose.h"

#include "cpu/kernels/executor.h"

namespace fibril::fibers {

bool is_local(const Array& inner) {
  // A few stretches of entries show how many columns are in use at once.
  constexpr std::int64_t stretches = 8;
  constexpr std::int64_t columns_in_cache = 1 << 13;
  const std::int64_t length = std::min<std::int64_t>(inner.size() / stretches, 256);
  int scattered = 0;
  for (std::int64_t k = 0; k < stretches && length > 0; ++k) {
    const Index* first = elements<Index>(inner) + (inner.size() / stretches * k);
    const auto [least, most] = std::minmax_element(first, first + length);
    scattered += *most - *least > columns_in_cache ? 1 : 0;
  }
  return 2 * scattered < stretches;
}

bool transposes_in_cache(const Array& inner) {
  return inner.size() <= tuning.cached_entries / 4 || is_local(inner);
}

Fibers transpose(const Fibers& source) {
  const Pattern pattern = source.pattern();
  const std::int64_t columns = source.extent;
  // Each share of the rows has a cursor for each column, so the entries must outweigh those.
  const auto most_shares = std::max<std::int64_t>(source.entries() / (2 * columns + 1), 1);
  const auto shares = Shares::exactly(
      static_cast<int>(std::min<std::int64_t>(threads_for(source.entries()), most_shares)),
      pattern.starts, source.count(), 1);
  const Buffer cursors(Dtype::int32, shares.size() * columns);
  const auto cursors_of = [&](int share) { return cursors.data<Index>() + (share * columns); };
  shares.run([&](int share, Range rows) {
    Index* counts = cursors_of(share);
    std::fill_n(counts, columns, 0);
    const std::int64_t end = pattern.starts[rows.end];
#pragma GCC unroll 4
    for (std::int64_t i = pattern.starts[rows.begin]; i < end; ++i) ++counts[pattern.inner[i]];
  });

  const Buffer starts(Dtype::int32, columns + 1);
  Index total = 0;
  for (std::int64_t column = 0; column < columns; ++column) {
    starts.data<Index>()[column] = total;
    for (int share = 0; share < shares.size(); ++share) {
      total += std::exchange(cursors_of(share)[column], total);
    }
  }
  starts.data<Index>()[columns] = total;

  return build_fibers(
      starts.array(), source.values.dtype(), source.count(),
      [&]<class Value>(Output<Value> output) {
        shares.run([=, values = elements<Value>(source.values)](int share, Range rows) {
          Index* next = cursors_of(share);
          const Output<Value> to = output;
          const Pattern from = pattern;
          const Value* from_values = values;
          std::int64_t i = from.starts[rows.begin];
          for (std::int64_t row = rows.begin; row < rows.end; ++row) {
            for (const std::int64_t end = from.starts[row + 1]; i < end; ++i) {
              const Index place = next[from.inner[i]]++;
              to.inner[place] = static_cast<Index>(row);
              to.values[place] = from_values[i];
            }
          }
        });
      });
}

}  // namespace fibril::fibers
