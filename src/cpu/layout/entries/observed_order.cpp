#include "cpu/layout/entries/observed_order.h"

#include <algorithm>
#include <atomic>

#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

/// Whether the column decreases at any entry whose `tied` flag is set, meaning that the earlier
/// columns equal those of the previous entry. Clears `tied` wherever this column changes.
bool falls(const Column& column, std::uint64_t previous, std::uint8_t* tied, std::int64_t count) {
  const bool falls_at_start = tied[0] != 0 && column[0] < previous;
  tied[0] &= static_cast<std::uint8_t>(column[0] == previous);
  return falls_at_start || visit_column(column.width, [&]<class T>() {
           return vectorized([in = column.as<T>(), tied, count] {
             std::uint8_t fell = 0;
             for (std::int64_t i = 1; i < count; ++i) {
               fell |= tied[i] & static_cast<std::uint8_t>(in[i] < in[i - 1]);
               tied[i] &= static_cast<std::uint8_t>(in[i] == in[i - 1]);
             }
             return fell != 0;
           });
         });
}

/// Compares each entry of `part` with the previous entry. `part` must not include entry 0.
ObservedOrder observe_part(const Entries& entries, Range part) {
  ObservedOrder order{.sorted_columns = entries.column_count(), .is_canonical = true};
  Tile tile(entries);
  tile.want_first(entries.column_count());
  tile.read({part.begin - 1, part.begin});
  std::vector<std::uint64_t> previous;
  for (const Column& column : tile.columns()) previous.push_back(column[0]);

  const Scratch scratch(1, entries.size(), 1);
  auto* tied = scratch.column<std::uint8_t>(0);
  for_each_tile(part, [&](Range range) {
    if (order.sorted_columns == 0 && !order.is_canonical) return;
    tile.read(range);
    std::fill_n(tied, range.size(), 1);
    for (int c = 0; c < order.sorted_columns; ++c) {
      if (falls(tile[c], previous[c], tied, range.size())) order = {.sorted_columns = c};
      previous[c] = tile[c][range.size() - 1];
    }
    if (count_flags(tied, range.size()) > 0) order.is_canonical = false;
  });
  return order;
}

}  // namespace

ObservedOrder observe_order(const Entries& entries) {
  ObservedOrder whole{.sorted_columns = entries.column_count(), .is_canonical = true};
  if (entries.size() < 2) return whole;
  const Parts pairs(entries.size() - 1);
  std::vector<ObservedOrder> orders(pairs.size());
  pairs.run([&](int part, Range range) {
    orders[part] = observe_part(entries, {range.begin + 1, range.end + 1});
  });
  for (const ObservedOrder& order : orders) {
    whole.sorted_columns = std::min(whole.sorted_columns, order.sorted_columns);
    whole.is_canonical = whole.is_canonical && order.is_canonical;
  }
  return whole;
}

/// Every place where the coordinates fail to rise must be the start of a segment, so it is enough
/// to count those places twice: among all coordinates, and among the starts.
bool rises_within_segments(const Array& positions, const Array& coordinates) {
  if (coordinates.size() < 2) return true;
  const Array starts = as_dtype(positions, Dtype::int64);
  std::atomic<std::int64_t> inside = 0;
  visit_index(itemsize(coordinates.dtype()), [&]<class Index>() {
    const auto is_fall = [at = elements<Index>(coordinates)](std::int64_t i) {
      return int{at[i] <= at[i - 1]};
    };
    for_each_part(coordinates.size() - 1, [&](Range part) {
      for_each_tile(part, [&](Range tile) {
        inside += vectorized([=] {
          int falls = 0;
          for (std::int64_t i = tile.begin; i < tile.end; ++i) falls += is_fall(i + 1);
          return falls;
        });
      });
    });
    for_each_part(starts.size() - 1, [&, at = elements<std::int64_t>(starts)](Range part) {
      std::int64_t falls = 0;
      for (std::int64_t k = part.begin; k < part.end; ++k) {
        if (at[k] > 0 && at[k] < at[k + 1]) falls += is_fall(at[k]);
      }
      inside -= falls;
    });
  });
  return inside == 0;
}

}  // namespace fibril::cpu
