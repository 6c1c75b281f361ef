#include "cpu/kernels/order.h"

#include <functional>

#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::fibers {
namespace {

using cpu::Ordinal;

std::span<const Ordinal> ordinals_in(const cpu::Ordinals& all, Range entries) {
  return {elements<Ordinal>(all.of_values) + entries.begin, static_cast<size_t>(entries.size())};
}

/// Flags the `count` largest ordinals by comparing every pair, with no branch on the data.
void flag_by_comparing(std::span<const Ordinal> run, std::int64_t count, std::uint8_t* flags) {
  const std::int64_t size = std::ssize(run);
  for (std::int64_t i = 0; i < size; ++i) {
    std::int64_t ahead = 0;
    for (std::int64_t j = 0; j < size; ++j) {
      ahead +=
          std::int64_t{run[j] > run[i]} | (std::int64_t{run[j] == run[i]} & std::int64_t{j < i});
    }
    flags[i] = ahead < count ? 1 : 0;
  }
}

/// Leaves the `count` largest in `largest`, with the least of them last.
void find_largest(std::span<const Ordinal> run, std::int64_t count, std::vector<Ordinal>& largest) {
  constexpr std::int64_t most_to_insert = 32;
  if (count > most_to_insert) {
    largest.assign(run.begin(), run.end());
    std::ranges::nth_element(largest, largest.begin() + count - 1, std::greater());
    largest.resize(count);
    return;
  }
  // Few values beat the least so far, and one that does sinks to its place without a branch.
  largest.assign(count, 0);
  Ordinal* const best = largest.data();
  for (Ordinal value : run) {
    if (value <= best[count - 1]) continue;
    for (std::int64_t k = 0; k < count; ++k) {
      const Ordinal held = best[k];
      best[k] = std::max(held, value);
      value = std::min(held, value);
    }
  }
}

void flag_by_threshold(std::span<const Ordinal> run, std::span<const Ordinal> largest,
                       std::uint8_t* flags) {
  const Ordinal least = largest.back();
  std::ranges::transform(run, flags, [=](Ordinal value) { return value > least ? 1 : 0; });
  auto tie = run.begin();
  for (auto ties = std::ranges::count(largest, least); ties > 0; --ties, ++tie) {
    tie = std::find(tie, run.end(), least);
    flags[tie - run.begin()] = 1;
  }
}

/// An ordinal, and the entry that has it. Pairs never tie, so any sort of them is stable.
using Ranked = std::pair<Ordinal, std::int64_t>;

/// Lists the entries whose ordinals pass a test.
template <class Test>
void list_ranked(const cpu::Ordinals& all, Range entries, std::vector<Ranked>& list, Test test) {
  list.clear();
  list.reserve(entries.size());
  for_each_tile(entries, [&](Range tile) {
    for (std::int64_t entry = tile.begin; const Ordinal ordinal : ordinals_in(all, tile)) {
      if (test(ordinal)) list.emplace_back(ordinal, entry);
      ++entry;
    }
  });
}

}  // namespace

Array flag_largest(const Array& starts, const Array& values, cpu::Ranking ranking,
                   std::int64_t count) {
  constexpr std::int64_t most_to_compare = 12;
  const Buffer flags = cpu::filled_buffer(std::uint8_t{count > 0}, values.size());
  if (count == 0) return flags.array();
  const Indices at = starts;
  const Scalar unused_fill = Scalar(0).to(values.dtype());
  Shares(at, starts.size() - 1, 4).run([&](int, Range fibers) {
    std::vector<Ordinal> largest;
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_batch(at, {batch.begin, fibers.end}, 4 * tuning.tile);
      const std::int64_t first = at[batch.begin];
      const cpu::Ordinals ordinals =
          cpu::ordinals_of(part_of(values, first, at[batch.end] - first), unused_fill, ranking);
      cpu::vectorized([=, &largest, &ordinals, all = flags.data<std::uint8_t>()] {
        for (std::int64_t fiber = batch.begin; fiber < batch.end; ++fiber) {
          const std::span run = ordinals_in(ordinals, {at[fiber] - first, at[fiber + 1] - first});
          if (std::ssize(run) <= count) continue;
          if (std::ssize(run) <= most_to_compare) {
            flag_by_comparing(run, count, all + at[fiber]);
          } else {
            find_largest(run, count, largest);
            flag_by_threshold(run, largest, all + at[fiber]);
          }
        }
      });
    }
  });
  return flags.array();
}

Array cut_into_groups(Starts starts, const Array& inner, std::int64_t group) {
  const Buffer is_head(Dtype::bool_, starts.back() + 1);
  for_runs(starts, [=, heads = is_head.data<bool>(), coordinates = inner.as<std::int64_t>()](
                       std::int64_t, Range entries) {
    for (std::int64_t i = entries.begin, first = -group; i < entries.end; ++i) {
      heads[i] = coordinates[i] - group >= first;
      if (heads[i]) first = coordinates[i] - (coordinates[i] % group);
    }
  });
  is_head.data<bool>()[starts.back()] = true;
  return cpu::where_true(is_head.array());
}

SortedRuns sort_runs(Starts starts, const cpu::Ordinals& ordinals, std::int64_t extent) {
  const Buffer sources(Dtype::int64, starts.back());
  const Buffer inner(Dtype::int64, starts.back());
  for_runs(starts, [&, list = std::vector<Ranked>()](std::int64_t, Range entries) mutable {
    list_ranked(ordinals, entries, list, [](Ordinal) { return true; });
    sort_interruptibly(list);
    const std::int64_t gap = extent - entries.size();
    for (std::int64_t rank = 0; const auto& [ordinal, entry] : list) {
      sources.data<std::int64_t>()[entries.begin + rank] = entry;
      inner.data<std::int64_t>()[entries.begin + rank] =
          rank + (ordinal < ordinals.of_fill ? 0 : gap);
      ++rank;
    }
  });
  return {sources.array(), inner.array()};
}

Array sort_rows(const cpu::Ordinals& ordinals, std::int64_t extent) {
  const Buffer sources(Dtype::int64, ordinals.of_values.size());
  const Array starts = cpu::progression(0, extent, (sources.size() / extent) + 1);
  const Ordinal fill = ordinals.of_fill;
  for_runs(starts.as<std::int64_t>(),
           [&, list = std::vector<Ranked>()](std::int64_t, Range cells) mutable {
             list_ranked(ordinals, cells, list, [=](Ordinal ordinal) { return ordinal != fill; });
             sort_interruptibly(list);
             const auto source = [&](const Ranked& cell) { return cell.second - cells.begin; };
             const auto gap = std::ranges::lower_bound(list, Ranked(fill, 0));
             auto* to = sources.data<std::int64_t>() + cells.begin;
             to = std::transform(list.begin(), gap, to, source);
             for (std::int64_t place = 0; const Ordinal ordinal : ordinals_in(ordinals, cells)) {
               if (ordinal == fill) *to++ = place;
               ++place;
             }
             std::transform(gap, list.end(), to, source);
           });
  return sources.array();
}

}  // namespace fibril::fibers
