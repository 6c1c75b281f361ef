#include "cpu/kernels/filter.h"

#include <string_view>

#include "cpu/kernels/executor.h"
#include "cpu/kernels/sort.h"
#include "cpu/simd/values.h"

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
    const bool keeps_few =
        32 * kept_before_.back() < source_.entries();  // They are then searched for.
    std::int64_t fiber =
        std::lower_bound(pattern.starts, pattern.starts + source_.count(), entries.begin) -
        pattern.starts;
    for_each_tile(entries, [&](Range tile) {
      const std::uint8_t* flags = flags_.data<std::uint8_t>() + tile.begin;
      const auto size = static_cast<Index>(tile.size());
      const auto start_fibers = [&](auto place_of) {
        for (; pattern.starts[fiber] < tile.end; ++fiber) {
          starts[fiber] = written + place_of(pattern.starts[fiber] - tile.begin);
        }
      };
      Index count = 0;
      if (keeps_few) {
        const std::string_view bytes(reinterpret_cast<const char*>(flags), size);
        for (auto at = bytes.find('\1'); at != std::string_view::npos;
             at = bytes.find('\1', at + 1)) {
          kept[count++] = static_cast<Index>(at);
        }
        kept[count] = size;
        start_fibers([&, place = 0](std::int64_t entry) mutable {
          while (kept[place] < entry) ++place;
          return place;
        });
      } else {
#pragma GCC unroll 4
        for (Index i = 0; i < size; ++i) {
          places[i] = count;
          kept[count] = i;
          count += flags[i];
        }
        start_fibers([&](std::int64_t entry) { return places[entry]; });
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

/// Where few coordinates of a long axis are picked, numbers them in order, and gives all others one
/// more number. A table of the numbers is then short.
std::optional<Fibers> pick_by_search(const Fibers& source, std::span<const std::int64_t> picks) {
  std::vector<std::int64_t> sorted(picks.begin(), picks.end());
  sort_interruptibly(sorted);
  const auto number_of = [&](std::int64_t coordinate) {
    const auto found = std::ranges::lower_bound(sorted, coordinate);
    return static_cast<Index>(
        (found != sorted.end() && *found == coordinate ? found : sorted.end()) - sorted.begin());
  };
  const Buffer inner(Dtype::int32, source.entries());
  Parts(inner.size(), threads_for(8 * inner.size()))
      .run([&, old = source.pattern().inner](int, Range part) {
        std::transform(old + part.begin, old + part.end, inner.data<Index>() + part.begin,
                       number_of);
      });
  const Buffer numbers(Dtype::int64, std::ssize(picks));
  std::ranges::transform(picks, numbers.data<std::int64_t>(), number_of);
  return pick_inner({source.starts, inner.array(), source.values, numbers.size() + 1},
                    numbers.array());
}

}  // namespace

Fibers prune(const Fibers& source, const Scalar& fill) {
  if (!cpu::holds_fill(source.values, fill)) return source;
  return EntryFilter(source, nullptr).run(source.extent, [&](Range entries, std::uint8_t* flags) {
    std::fill_n(flags, entries.size(), 1);
    cpu::unflag_fills(address_of(source.values, entries.begin), fill, flags, entries.size());
  });
}

Fibers fiber_of_cells(const Array& cells, const Scalar& fill) {
  const Parts parts(cells.size());
  std::vector<std::int64_t> before(parts.size() + 1);
  parts.run([&](int part, Range some) {
    before[part + 1] = cpu::count_non_fills(address_of(cells, some.begin), fill, some.size());
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  if (before.back() == cells.size())
    return single_fiber(counting(cells.size()), cells, cells.size());

  const Buffer inner(Dtype::int32, before.back());
  const Buffer values(cells.dtype(), before.back());
  parts.run([&](int part, Range some) {
    const cpu::Scratch scratch(1, some.size(), 1);
    std::int64_t written = before[part];
    for_each_tile(some, [&, flags = scratch.column<std::uint8_t>(0)](Range tile) {
      std::fill_n(flags, tile.size(), 1);
      cpu::unflag_fills(address_of(cells, tile.begin), fill, flags, tile.size());
      // Every cell is written, and a fill is overwritten by the next. So the last must not be one.
      while (tile.size() > 0 && flags[tile.size() - 1] == 0) --tile.end;
      written = cpu::visit_width(values.width(), [&](auto size) {
        const Output<Bytes<size>> to{inner.data<Index>(), values.data<Bytes<size>>()};
        const auto* from = elements<Bytes<size>>(cells);
        const std::uint8_t* flag = flags;
        std::int64_t place = written;
#pragma GCC unroll 4
        for (std::int64_t cell = tile.begin, end = tile.end; cell < end; ++cell) {
          to.inner[place] = static_cast<Index>(cell);
          to.values[place] = from[cell];
          place += *flag++;
        }
        return place;
      });
    });
  });
  return single_fiber(inner.array(), values.array(), cells.size());
}

Fibers keep_flagged(const Fibers& source, const std::uint8_t* flags) {
  return EntryFilter(source, nullptr).run(source.extent, [&](Range entries, std::uint8_t* own) {
    std::copy_n(flags + entries.begin, entries.size(), own);
  });
}

Fibers keep_at_offset(const Fibers& source, const Array& others, std::int64_t offset) {
  return EntryFilter(source, nullptr).run(source.extent, [&](Range entries, std::uint8_t* flags) {
    cpu::vectorized([=, own = source.pattern().inner + entries.begin,
                     other = elements<Index>(others) + entries.begin,
                     gap = static_cast<Index>(offset)] {
      for (std::int64_t i = 0; i < entries.size(); ++i) flags[i] = other[i] - own[i] == gap ? 1 : 0;
    });
  });
}

std::optional<Fibers> pick_inner(const Fibers& source, const Array& picks) {
  const auto wanted = picks.as<std::int64_t>();
  if (source.extent > 16 * (source.entries() + picks.size() + 1))
    return pick_by_search(source, wanted);
  // The picks that name one coordinate form a chain.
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
