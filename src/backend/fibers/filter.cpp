#include "backend/fibers/filter.h"

#include "backend/cpu/simd/values.h"
#include "backend/fibers/executor.h"
#include "backend/fibers/sort.h"

namespace fibril::fibers {
namespace {

/// Keeps the entries that are flagged, and looks their coordinates up in a table if there is one.
/// It works a tile of entries at a time, so no branch depends on where a fiber ends.
class EntryFilter {
 public:
  EntryFilter(const Fibers& source, const Index* table)
      : source_(source),
        table_(table),
        flags_(Dtype::uint8, source.entries()),
        parts_(source.entries()),
        kept_before_(parts_.size() + 1) {}

  /// `flag(entries, flags)` sets one flag for each entry, to 0 or 1.
  template <class Flag>
  Fibers run(std::int64_t extent, Flag flag) && {
    parts_.run([&](int part, Range entries) {
      for_each_tile(entries, [&](Range tile) {
        flag(tile, flags_.data<std::uint8_t>() + tile.begin);
        kept_before_[part + 1] +=
            cpu::count_flags(flags_.data<std::uint8_t>() + tile.begin, tile.size());
      });
    });
    std::partial_sum(kept_before_.begin(), kept_before_.end(), kept_before_.begin());
    return compact(extent);
  }

 private:
  Fibers compact(std::int64_t extent) const {
    const Buffer starts(Dtype::int32, source_.count() + 1);
    const Index* old = source_.pattern().starts;
    const Index* empty_tail = std::lower_bound(old, old + starts.size(), source_.entries());
    std::fill(starts.data<Index>() + (empty_tail - old), starts.data<Index>() + starts.size(),
              static_cast<Index>(kept_before_.back()));
    return build_fibers(starts.array(), source_.values.dtype(), extent, [&](auto output) {
      parts_.run([&](int part, Range entries) {
        write_part(entries, static_cast<Index>(kept_before_[part]), starts.data<Index>(), output);
      });
    });
  }

  template <class Value>
  void write_part(Range entries, Index written, Index* starts, Output<Value> output) const {
    const Pattern pattern = source_.pattern();
    const cpu::Scratch scratch(2, entries.size() + 1, 2 * sizeof(Index));
    auto* places = scratch.column<Index>(0);  // Where each entry of a tile would go.
    auto* kept = scratch.column<Index>(1);
    std::int64_t fiber =
        std::lower_bound(pattern.starts, pattern.starts + source_.count(), entries.begin) -
        pattern.starts;
    for_each_tile(entries, [&](Range tile) {
      const std::uint8_t* flags = flags_.data<std::uint8_t>() + tile.begin;
      Index count = 0;
#pragma GCC unroll 4
      for (Index i = 0, size = static_cast<Index>(tile.size()); i < size; ++i) {
        places[i] = count;
        kept[count] = i;
        count += flags[i];
      }
      for (; pattern.starts[fiber] < tile.end; ++fiber) {
        starts[fiber] = written + places[pattern.starts[fiber] - tile.begin];
      }
      const Index* inner = pattern.inner + tile.begin;
      const Value* values = elements<Value>(source_.values) + tile.begin;
      const Output<Value> to{output.inner + written, output.values + written};
      const Index* table = table_;
      for (Index k = 0; k < count; ++k) {
        to.inner[k] = table != nullptr ? table[inner[kept[k]]] : inner[kept[k]];
        to.values[k] = values[kept[k]];
      }
      written += count;
    });
  }

  const Fibers& source_;
  const Index* table_;
  Buffer flags_;
  Parts parts_;
  std::vector<std::int64_t> kept_before_;
};

/// Gives each entry, whose coordinate is the first pick that names it, one copy for each such pick.
std::optional<Fibers> repeat_for_picks(const Fibers& source, const std::vector<Index>& next_pick) {
  std::vector<Index> copies(next_pick.size());
  for (auto pick = std::ssize(copies); pick-- > 0;) {
    copies[pick] = 1 + (next_pick[pick] < 0 ? 0 : copies[next_pick[pick]]);
  }
  const Pattern pattern = source.pattern();
  const auto starts = starts_from(source.count(), source.entries(), [&](std::int64_t fiber) {
    Index length = 0;
    for (Index i = pattern.starts[fiber]; i < pattern.starts[fiber + 1]; ++i) {
      length += copies[pattern.inner[i]];
    }
    return length;
  });
  if (!starts) return std::nullopt;
  return build_fibers(
      *starts, source.values.dtype(), source.extent, [&]<class Value>(Output<Value> to) {
        const Index* at = elements<Index>(*starts);
        Shares(at, source.count()).run([&](int, Range some) {
          const Value* values = elements<Value>(source.values);
          Index place = at[some.begin];
          for (Index i = pattern.starts[some.begin]; i < pattern.starts[some.end]; ++i) {
            for (Index pick = pattern.inner[i]; pick >= 0; pick = next_pick[pick]) {
              to.inner[place] = pick;
              to.values[place++] = values[i];
            }
          }
        });
      });
}

}  // namespace

Fibers prune(const Fibers& source, const Scalar& fill) {
  if (!cpu::holds_fill(source.values, fill)) return source;
  return EntryFilter(source, nullptr).run(source.extent, [&](Range entries, std::uint8_t* flags) {
    std::fill_n(flags, entries.size(), 1);
    cpu::unflag_fills(address_of(source.values, entries.begin), fill, flags, entries.size());
  });
}

std::optional<Fibers> pick_inner(const Fibers& source, const Array& picks) {
  // The picks that name one coordinate form a chain.
  const auto wanted = picks.as<std::int64_t>();
  std::vector<Index> first_pick(source.extent, -1);
  std::vector<Index> next_pick(wanted.size());
  std::vector<std::uint8_t> is_wanted(source.extent);
  for (auto pick = std::ssize(wanted); pick-- > 0;) {
    next_pick[pick] = std::exchange(first_pick[wanted[pick]], static_cast<Index>(pick));
    is_wanted[wanted[pick]] = 1;
  }
  const auto flag = [table = is_wanted.data(), inner = source.pattern().inner](
                        Range entries, std::uint8_t* __restrict flags) {
#pragma GCC unroll 4
    for (std::int64_t i = entries.begin; i < entries.end; ++i) *flags++ = table[inner[i]];
  };
  std::optional<Fibers> result = EntryFilter(source, first_pick.data()).run(picks.size(), flag);
  if (std::ranges::any_of(next_pick, [](Index pick) { return pick >= 0; })) {
    result = repeat_for_picks(*result, next_pick);
  }
  if (result && !std::ranges::is_sorted(wanted)) sort_in_place(*result);
  return result;
}

}  // namespace fibril::fibers
