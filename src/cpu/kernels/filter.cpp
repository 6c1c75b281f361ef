#include "cpu/kernels/filter.h"

#include <string_view>

#include "cpu/kernels/executor.h"
#include "cpu/kernels/sort.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {
namespace {

/// Keeps the entries whose flags are 1, and looks their coordinates up in a table if there is one.
/// It works a tile of entries at a time, so no branch depends on where a fiber ends.
class EntryFilter {
 public:
  /// `set_flags(tile)` is called once for each tile of entries, before their flags are read.
  EntryFilter(const Fibers& source, const std::uint8_t* flags, FunctionRef<void(Range)> set_flags)
      : source_(source), flags_(flags), parts_(source.entries()), kept_before_(parts_.size() + 1) {
    parts_.run([&](int part, Range entries) {
      std::int64_t kept = 0;
      for_each_tile(entries, [&](Range tile) {
        set_flags(tile);
        kept += cpu::count_flags(flags + tile.begin, tile.size());
      });
      kept_before_[part + 1] = kept;
    });
    std::partial_sum(kept_before_.begin(), kept_before_.end(), kept_before_.begin());
  }

  Fibers run(std::int64_t extent, const Index32* table) const {
    const std::int64_t total = kept_before_.back();
    const Buffer starts(index_dtype(total), source_.count() + 1);
    const std::int64_t first_at_end =
        Indices(source_.starts).count_below(starts.size(), source_.entries());
    MutableIndices(starts).visit(
        [&](auto* to) { std::fill(to + first_at_end, to + starts.size(), total); });
    require_room(total, 4 + itemsize(source_.values.dtype()), "the result");
    const Buffer inner(index_dtype(extent), total);
    const Buffer values(source_.values.dtype(), total);
    parts_.run([&](int part, Range entries) {
      if (table == nullptr && rare * (source_.entries() - total) < source_.entries()) {
        return copy_between_drops(entries, kept_before_[part], starts, inner, values);
      }
      list_part(entries, kept_before_[part], starts, [&](const KeptEntries& kept) {
        copy(kept, table, MutableIndices(inner) + kept.first_place, values.at(kept.first_place));
      });
    });
    return {starts.array(), inner.array(), values.array(), extent, source_.outer};
  }

 private:
  /// Flags that occur less than once in this many entries are searched for.
  static constexpr std::int64_t rare = 32;

  /// Copies the long runs between dropped entries, and sets the starts of the fibers in them.
  void copy_between_drops(Range entries, std::int64_t written, MutableIndices starts,
                          MutableIndices inner, const Buffer& values) const {
    const Indices old = source_.starts;
    const std::string_view flags(reinterpret_cast<const char*>(flags_), entries.end);
    std::int64_t fiber = old.count_below(source_.count(), entries.begin);
    for (std::int64_t begin = entries.begin; begin < entries.end;) {
      const auto end = static_cast<std::int64_t>(std::min(flags.find('\0', begin), flags.size()));
      for (; old[fiber] <= std::min(end, entries.end - 1); ++fiber) {
        starts.set(fiber, written + old[fiber] - begin);
      }
      copy_shifted(Indices(source_.inner) + begin, end - begin, 0, inner + written);
      std::memcpy(values.at(written), address_of(source_.values, begin),
                  (end - begin) * values.width());
      written += end - begin;
      begin = end + 1;
    }
  }

  /// The entries that are kept from one tile.
  struct KeptEntries {
    std::int64_t first_entry;
    std::span<const Index32> offsets;
    std::int64_t first_place;  ///< The position of the first kept entry in the result.
  };

  /// Calls `take(KeptEntries)` for each tile, and sets the starts of the fibers that begin in it.
  template <class Take>
  void list_part(Range entries, std::int64_t written, MutableIndices starts, Take take) const {
    const Indices old = source_.starts;
    const cpu::Scratch scratch(2, entries.size() + 1, 2 * sizeof(Index32));
    auto* places = scratch.column<Index32>(0);  // Where each entry of a tile would go.
    auto* kept = scratch.column<Index32>(1);
    const bool searches = rare * kept_before_.back() < source_.entries();
    std::int64_t fiber = old.count_below(source_.count(), entries.begin);
    for_each_tile(entries, [&](Range tile) {
      const std::uint8_t* flags = flags_ + tile.begin;
      const auto size = static_cast<Index32>(tile.size());
      const auto start_fibers = [&](auto place_of) {
        fiber = old.visit([=](const auto* from) mutable {
          for (; from[fiber] < tile.end; ++fiber) {
            starts.set(fiber, written + place_of(from[fiber] - tile.begin));
          }
          return fiber;
        });
      };
      Index32 count = 0;
      if (searches) {
        const std::string_view bytes(reinterpret_cast<const char*>(flags), size);
        for (auto at = bytes.find('\1'); at != std::string_view::npos;
             at = bytes.find('\1', at + 1)) {
          kept[count++] = static_cast<Index32>(at);
        }
        kept[count] = size;
        start_fibers([kept, place = 0](std::int64_t entry) mutable {
          while (kept[place] < entry) ++place;
          return place;
        });
      } else {
#pragma GCC unroll 4
        for (Index32 i = 0; i < size; ++i) {
          places[i] = count;
          kept[count] = i;
          count += flags[i];
        }
        start_fibers([places](std::int64_t entry) { return places[entry]; });
      }
      take({tile.begin, std::span(kept, count), written});
      written += count;
    });
  }

  void copy(const KeptEntries& kept, const Index32* table, MutableIndices inner,
            void* values) const {
    const std::span offsets = kept.offsets;
    (Indices(source_.inner) + kept.first_entry).visit([=](const auto* from) {
      inner.visit([=]<class Index>(Index* to) {
        const auto write = [&](auto coordinate_of) {
          std::ranges::transform(offsets, to, [=](Index32 k) { return coordinate_of(from[k]); });
        };
        table != nullptr ? write([=](std::int64_t old) { return table[old]; })
                         : write([](std::int64_t old) { return static_cast<Index>(old); });
      });
    });
    cpu::visit_width(itemsize(source_.values.dtype()), [&](auto size) {
      const auto* from = elements<Bytes<size>>(source_.values) + kept.first_entry;
      auto* to = static_cast<Bytes<size>*>(values);
      for (const Index32 offset : offsets) *to++ = from[offset];
    });
  }

  const Fibers& source_;
  const std::uint8_t* flags_;
  Parts parts_;
  std::vector<std::int64_t> kept_before_;
};

/// `flag(entries, flags)` sets one flag for each entry of a tile, to 0 or 1.
template <class Flag>
Fibers filter(const Fibers& source, std::int64_t extent, const Index32* table, Flag flag) {
  const Buffer buffer(Dtype::uint8, source.entries());
  auto* flags = buffer.data<std::uint8_t>();
  return EntryFilter(source, flags, [&](Range tile) { flag(tile, flags + tile.begin); })
      .run(extent, table);
}

/// Expands repeated picks. Each source entry has as its coordinate the first pick that selects it,
/// and is copied once for every pick in the chain that `next_pick` gives.
Fibers repeat_for_picks(const Fibers& source, const std::vector<Index32>& next_pick) {
  std::vector<Index32> copies(next_pick.size());
  for (auto pick = std::ssize(copies); pick-- > 0;) {
    copies[pick] = 1 + (next_pick[pick] < 0 ? 0 : copies[next_pick[pick]]);
  }
  const Indices old = source.starts;
  const auto* first_picks = elements<Index32>(source.inner);
  const Array starts =
      starts_from(source.count(), source.extent, source.entries(), [&](std::int64_t fiber) {
        return std::transform_reduce(first_picks + old[fiber], first_picks + old[fiber + 1], 0,
                                     std::plus{}, [&](Index32 pick) { return copies[pick]; });
      });
  return build_fibers(
      starts, source.values.dtype(), source.extent, [&]<class Value>(Output<Value> to) {
        Shares(starts, source.count()).run([&](int, Range some) {
          const Value* values = elements<Value>(source.values);
          Index32* inner = to.inner.template as<Index32>();
          std::int64_t place = Indices(starts)[some.begin];
          for (std::int64_t i = old[some.begin], end = old[some.end]; i < end; ++i) {
            for (Index32 pick = first_picks[i]; pick >= 0; pick = next_pick[pick]) {
              inner[place] = pick;
              to.values[place++] = values[i];
            }
          }
        });
      });
}

/// `pick_inner` for a few picks from a long axis. The picked coordinates are renumbered in order,
/// and all other coordinates share one extra number, so that the lookup tables stay short.
Fibers pick_by_search(const Fibers& source, std::span<const std::int64_t> picks) {
  std::vector<std::int64_t> sorted(picks.begin(), picks.end());
  sort_interruptibly(sorted);
  const auto number_of = [&](std::int64_t coordinate) {
    const auto found = std::ranges::lower_bound(sorted, coordinate);
    return static_cast<Index32>(
        (found != sorted.end() && *found == coordinate ? found : sorted.end()) - sorted.begin());
  };
  const Buffer inner(Dtype::int32, source.entries());
  Parts(inner.size(), threads_for(8 * inner.size())).run([&](int, Range part) {
    Indices(source.inner).visit([&](const auto* old) {
      std::transform(old + part.begin, old + part.end, inner.data<Index32>() + part.begin,
                     number_of);
    });
  });
  const Buffer numbers(Dtype::int64, std::ssize(picks));
  std::ranges::transform(picks, numbers.data<std::int64_t>(), number_of);
  return pick_inner({source.starts, inner.array(), source.values, numbers.size() + 1},
                    numbers.array());
}

}  // namespace

Fibers prune(const Fibers& source, const Scalar& fill) {
  if (!cpu::holds_fill(source.values, fill)) return source;
  return filter(source, source.extent, nullptr, [&](Range entries, std::uint8_t* flags) {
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

  const Buffer inner(index_dtype(cells.size()), before.back());
  const Buffer values(cells.dtype(), before.back());
  parts.run([&](int part, Range some) {
    const cpu::Scratch scratch(2, some.size());
    auto* flags = scratch.column<std::uint8_t>(0);
    auto* kept = scratch.column<std::int64_t>(1);
    std::int64_t written = before[part];
    for_each_tile(some, [&](Range tile) {
      const void* own = address_of(cells, tile.begin);
      std::fill_n(flags, tile.size(), 1);
      cpu::unflag_fills(own, fill, flags, tile.size());
      const std::int64_t count = cpu::list_flags(flags, kept, tile.size());
      copy_shifted(kept, count, tile.begin, MutableIndices(inner) + written);
      cpu::gather(own, kept, values.at(written), values.width(), count);
      written += count;
    });
  });
  return single_fiber(inner.array(), values.array(), cells.size());
}

Fibers keep_flagged(const Fibers& source, const std::uint8_t* flags) {
  return EntryFilter(source, flags, [](Range) {}).run(source.extent, nullptr);
}

Fibers keep_at_offset(const Fibers& source, const Array& others, std::int64_t offset) {
  return filter(source, source.extent, nullptr, [&](Range entries, std::uint8_t* flags) {
    cpu::vectorized([=, own = elements<Index32>(source.inner) + entries.begin,
                     other = elements<Index32>(others) + entries.begin,
                     gap = static_cast<Index32>(offset)] {
      for (std::int64_t i = 0; i < entries.size(); ++i) flags[i] = other[i] - own[i] == gap ? 1 : 0;
    });
  });
}

Fibers pick_inner(const Fibers& source, const Array& picks) {
  const auto wanted = picks.as<std::int64_t>();
  if (source.extent > 16 * (source.entries() + picks.size() + 1))
    return pick_by_search(source, wanted);
  // The picks that name one coordinate form a chain.
  std::vector<Index32> first_pick(source.extent, -1);
  std::vector<Index32> next_pick(wanted.size());
  std::vector<std::uint8_t> is_wanted(source.extent);
  for (auto pick = std::ssize(wanted); pick-- > 0;) {
    next_pick[pick] = std::exchange(first_pick[wanted[pick]], static_cast<Index32>(pick));
    is_wanted[wanted[pick]] = 1;
  }
  const auto flag = [&, table = is_wanted.data()](Range entries, std::uint8_t* flags) {
    (Indices(source.inner) + entries.begin).visit([=](const auto* inner) {
      std::uint8_t* __restrict to = flags;
      const std::int64_t count = entries.size();
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) to[i] = table[inner[i]];
    });
  };
  Fibers result = filter(source, picks.size(), first_pick.data(), flag);
  if (std::ranges::any_of(next_pick, [](Index32 pick) { return pick >= 0; })) {
    result = repeat_for_picks(result, next_pick);
  }
  if (!std::ranges::is_sorted(wanted)) sort_in_place(result);
  result.outer = source.outer;
  return result;
}

}  // namespace fibril::fibers
