#include "cpu/kernels/assemble.h"

#include "core/listing.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/locality.h"
#include "cpu/kernels/sort.h"
#include "cpu/layout/sort/runs.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// Entries grouped by fiber, and within each in input order.
struct DealtEntries {
  Buffer starts;
  Buffer inner;
  Buffer values;
  Buffer spare;  ///< An index for each entry, whose pages are already faulted in.

  std::int64_t count() const { return starts.size() - 1; }
};

/// Groups the entries by fiber. Unless `dealt_to` is null, dealt_to[i] is set to the new position
/// of entry i.
DealtEntries deal_to_fibers(const cpu::Entries& entries, const Layout& target,
                            std::int64_t* dealt_to) {
  const std::int64_t count = target.level_sizes()[0];
  const int outer_axis = target.levels()[0].axis;
  DealtEntries dealt{Buffer(Dtype::int32, count + 1), Buffer(Dtype::int32, entries.size()),
                     Buffer(entries.dtype(), entries.size()), Buffer(Dtype::int32, entries.size())};
  // The caller's arrays may change, so both passes read this copy of the outer coordinates.
  auto* owners = dealt.spare.data<Index32>();

  // Each part has a cursor for each fiber, so the parts are limited to keep the cursors fewer than
  // the entries.
  const Parts parts(entries.size(), static_cast<int>(std::clamp<std::int64_t>(
                                        entries.size() / count, 1, threads_for(entries.size()))));
  const Buffer cursors(Dtype::int32, parts.size() * count);
  const auto cursors_of = [&](int part) { return cursors.data<Index32>() + (part * count); };
  parts.run([&](int part, Range some) {
    Index32* counts = cursors_of(part);
    std::fill_n(counts, count, 0);
    cpu::Tile tile(entries);
    for_each_tile(some, [&](Range range) {
      tile.want(outer_axis, owners + range.begin);
      tile.read(range);
      cpu::copy_indices(tile[outer_axis].data, tile[outer_axis].width, owners + range.begin,
                        sizeof(Index32), range.size());
#pragma GCC unroll 4
      for (std::int64_t i = range.begin; i < range.end; ++i) ++counts[owners[i]];
    });
  });

  Index32 total = 0;
  for (std::int64_t fiber = 0; fiber < count; ++fiber) {
    dealt.starts.data<Index32>()[fiber] = total;
    for (int part = 0; part < parts.size(); ++part) {
      total += std::exchange(cursors_of(part)[fiber], total);
    }
  }
  dealt.starts.data<Index32>()[count] = total;

  parts.run([&](int part, Range some) {
    cpu::Tile tile(entries);
    tile.want(1 - outer_axis);
    for_each_tile(some, [&](Range range) {
      tile.read(range);
      cpu::visit_width(dealt.values.width(), [&](auto size) {
        const NarrowOutput<Bytes<size>> to{dealt.inner.data<Index32>(),
                                           dealt.values.data<Bytes<size>>()};
        const auto* values = static_cast<const Bytes<size>*>(tile.values(range));
        const auto* inner = tile[1 - outer_axis].as<Index32>();
        const Index32* owner = owners + range.begin;
        std::int64_t* noted = dealt_to == nullptr ? nullptr : dealt_to + range.begin;
        Index32* next = cursors_of(part);
        for (std::int64_t i = 0, end = range.size(); i < end; ++i) {
          const Index32 place = next[owner[i]]++;
          to.inner[place] = inner[i];
          to.values[place] = values[i];
          if (noted != nullptr) noted[i] = place;
        }
      });
    });
  });
  return dealt;
}

/// Finds the distinct cells of some fibers, and writes their coordinates to `spare`, starting at
/// the position of the fibers' first entry. Each entry's coordinate is replaced by the number of
/// its cell, counted from the first of these cells. ends[f] is set to the number of cells up to the
/// end of fiber f.
void number_cells(const DealtEntries& dealt, Range fibers, Index32* ends) {
  const Index32* starts = dealt.starts.data<Index32>();
  Index32* cells = dealt.spare.data<Index32>() + starts[fibers.begin];
  Ranker ranker;
  std::vector<Index32> given;
  std::vector<Index32> by_rank;
  Index32 count = 0;
  for (Range batch{0, fibers.begin}; batch.end < fibers.end;) {
    Interruption::poll();
    batch = next_batch(starts, {batch.end, fibers.end});
    const Index32 base = starts[batch.begin];
    Index32* numbers = dealt.inner.data<Index32>() + base;
    given.assign(numbers, numbers + (starts[batch.end] - base));
    given.resize(given.size() + Ranker::overrun);
    // Equal coordinates may share a rank, which leaves the next few ranks unused.
    by_rank.assign(given.size(), -1);
    count = cpu::vectorized([=, &ranker, coordinates = given.data(), ranked = by_rank.data()] {
      // Each pass covers the whole batch, so that no load has to wait for a recent scattered store.
      for (std::int64_t fiber = batch.begin; fiber < batch.end; ++fiber) {
        const Index32 first = starts[fiber] - base;
        const Index32 length = starts[fiber + 1] - starts[fiber];
        const Index32* ranks = ranker.rank(coordinates + first, length);
        for (Index32 k = 0; k < length; ++k) numbers[first + k] = first + ranks[k];
      }
      const Index32 entries = starts[batch.end] - base;
      for (Index32 i = 0; i < entries; ++i) ranked[numbers[i]] = coordinates[i];
      Index32 cell = count - 1;
      for (std::int64_t fiber = batch.begin, i = 0; fiber < batch.end; ++fiber) {
        const Index32 end = starts[fiber + 1] - base;
        for (Index32 highest = -1; i < end; ++i) {
          const Index32 coordinate = std::max(highest, ranked[i]);
          cell += Index32{coordinate > highest};
          cells[cell] = highest = coordinate;
          ranked[i] = cell;
        }
        ends[fiber] = cell + 1;
      }
      for (Index32 i = 0; i < entries; ++i) numbers[i] = ranked[numbers[i]];
      return cell + 1;
    });
  }
}

/// Computes each cell's value from the entries that name the cell. Each thread has its own.
class CellCombiner {
 public:
  CellCombiner(const DealtEntries& dealt, const Fibers& result, const Buffer& values,
               const Layout& target, Duplicates rule)
      : dealt_(dealt), result_(result), values_(values), target_(target), rule_(rule) {}

  /// `entries` must cover whole fibers, and `dealt_.inner` must hold each entry's cell number.
  void combine(Range entries, Range cells) {
    const bool sums = rule_ == Duplicates::sum && entries.size() > cells.size();
    if (sums && values_.dtype() == Dtype::float64) return add_up<double>(entries, cells);
    if (sums && values_.dtype() == Dtype::float32) return add_up<float>(entries, cells);
    cpu::visit_width(values_.width(),
                     [&](auto size) { move_or_gather<Bytes<size>>(entries, cells); });
  }

 private:
  /// Sums duplicate floats without branching on how many entries a cell has.
  template <class Value>
  void add_up(Range entries, Range cells) {
    const Index32* places = dealt_.inner.data<Index32>();
    const Value* values = dealt_.values.data<Value>();
    sums_.assign(cells.size(), -0.0);  // Adding x to -0.0 gives x, even if x is a zero.
    for (auto i = entries.begin; i < entries.end; ++i) sums_[places[i] - cells.begin] += values[i];
    std::ranges::copy(sums_, values_.data<Value>() + cells.begin);
  }

  template <class Value>
  void move_or_gather(Range entries, Range cells) {
    const Index32* places = dealt_.inner.data<Index32>();
    const Value* values = dealt_.values.data<Value>();
    if (entries.size() == cells.size()) {
      Value* to = values_.data<Value>();
      for (auto i = entries.begin; i < entries.end; ++i) to[places[i]] = values[i];
      return;
    }
    if (gathered_.size() < entries.size()) gathered_ = Buffer(values_.dtype(), entries.size());
    runs_.assign(cells.size() + 2, 0);
    for (auto i = entries.begin; i < entries.end; ++i) ++runs_[places[i] - cells.begin + 2];
    std::partial_sum(runs_.begin(), runs_.end(), runs_.begin());
    for (auto i = entries.begin; i < entries.end; ++i) {
      gathered_.data<Value>()[runs_[places[i] - cells.begin + 1]++] = values[i];
    }
    runs_.pop_back();
    if (const auto run = cpu::combine_runs(values_.dtype(), gathered_.at(0), runs_, rule_,
                                           values_.at(cells.begin))) {
      refuse(cells.begin + *run, runs_[*run + 1] - runs_[*run]);
    }
  }

  [[noreturn]] void refuse(std::int64_t cell, std::int64_t count) const {
    const NarrowPattern pattern = result_.narrow_pattern();
    const Shape by_level{fiber_of(pattern.starts, result_.count(), cell), pattern.inner[cell]};
    refuse_duplicates(rule_, count, target_.cell_at(by_level), values_.dtype());
  }

  const DealtEntries& dealt_;
  const Fibers& result_;
  const Buffer& values_;
  const Layout& target_;
  Duplicates rule_;
  std::vector<double> sums_;
  std::vector<std::int64_t> runs_;
  Buffer gathered_;
};

}  // namespace

bool is_worth_dealing(const cpu::Entries& entries, const Layout& target) {
  if (tuning.forced_kernel || entries.size() <= tuning.tile) return true;
  // Fibers are not split among threads, so very long fibers would leave threads idle.
  if (entries.size() / target.level_sizes()[0] > tuning.tile) return false;
  constexpr std::int64_t stretches = 8;
  const bool fits_cache = entries.size() <= tuning.cached_entries / 4;
  const std::int64_t length =
      std::min({entries.size() / stretches, tuning.tile, std::int64_t{fits_cache ? 64 : 1024}});
  cpu::Tile tile(entries);
  tile.want_first(2);
  int canonical = 0;
  int scattered = 0;
  for (std::int64_t k = 0; k < stretches && length > 0; ++k) {
    const std::int64_t first = entries.size() / stretches * k;
    tile.read({first, first + length});
    const auto* outer = tile[target.levels()[0].axis].as<Index32>();
    const auto* inner = tile[target.levels()[1].axis].as<Index32>();
    std::int64_t rises = 0;
    for (std::int64_t i = 1; i < length; ++i) {
      rises += std::pair(outer[i - 1], inner[i - 1]) < std::pair(outer[i], inner[i]) ? 1 : 0;
    }
    canonical += rises == length - 1 ? 1 : 0;
    scattered += is_scattered(outer, length) ? 1 : 0;
  }
  // The layout pipeline is faster for canonical entries, which it only copies, and for widely
  // scattered entries, which its partitioning keeps in cache.
  return canonical < stretches && (fits_cache || 2 * scattered < stretches);
}

Fibers assemble_matrix(const cpu::Entries& entries, const Layout& target, Duplicates rule,
                       std::int64_t* inverse) {
  trace("assemble");
  const DealtEntries dealt = deal_to_fibers(entries, target, inverse);
  const Index32* dealt_starts = dealt.starts.data<Index32>();
  const Shares shares(dealt_starts, dealt.count(), 4);
  const Buffer starts(Dtype::int32, dealt.count() + 1);
  Index32* ends = starts.data<Index32>() + 1;
  std::vector<Index32> before(shares.size() + 1);
  shares.run([&](int share, Range fibers) {
    number_cells(dealt, fibers, ends);
    before[share + 1] = fibers.size() > 0 ? ends[fibers.end - 1] : 0;
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  starts.data<Index32>()[0] = 0;
  shares.run([&](int share, Range fibers) {
    for (Index32& end : std::span(ends + fibers.begin, fibers.size())) end += before[share];
  });

  const Buffer inner(Dtype::int32, before.back());
  const Buffer values(entries.dtype(), before.back());
  Fibers result{starts.array(), inner.array(), values.array(), target.level_sizes()[1]};
  auto* places = dealt.inner.data<Index32>();
  shares.run([&](int share, Range fibers) {
    const Index32 shift = before[share];
    std::copy_n(dealt.spare.data<Index32>() + dealt_starts[fibers.begin], before[share + 1] - shift,
                inner.data<Index32>() + shift);
    CellCombiner combiner(dealt, result, values, target, rule);
    for (Range batch{0, fibers.begin}; batch.end < fibers.end;) {
      batch = next_batch(dealt_starts, {batch.end, fibers.end});
      const Range some{dealt_starts[batch.begin], dealt_starts[batch.end]};
      for (Index32& place : std::span(places + some.begin, some.size())) place += shift;
      combiner.combine(some,
                       {starts.data<Index32>()[batch.begin], starts.data<Index32>()[batch.end]});
    }
  });
  if (inverse != nullptr) {
    for_each_part(entries.size(), [=](Range part) {
      for (std::int64_t& place : std::span(inverse + part.begin, part.size()))
        place = places[place];
    });
  }
  return result;
}

}  // namespace fibril::fibers
