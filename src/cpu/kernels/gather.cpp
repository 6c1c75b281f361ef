#include "cpu/kernels/gather.h"

#include "cpu/kernels/executor.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// Searches are compiled for 32-bit indices too, since each reads the pattern several times.
template <class Work>
auto visit_pattern(const Fibers& source, Work work) {
  const bool is_narrow =
      source.starts.dtype() == Dtype::int32 && source.inner.dtype() == Dtype::int32;
  return is_narrow ? work(source.narrow_pattern()) : work(source.pattern());
}

/// New fiber f is the source's entries from begins[f] on.
Fibers copy_runs(const Fibers& source, Indices begins, const Array& starts, std::int64_t extent,
                 std::int64_t shift) {
  return build_fibers(starts, source.values.dtype(), extent, [&](auto output) {
    constexpr std::int64_t ahead = 12;  // Runs lie anywhere, so each is prefetched this early.
    for_pieces(starts,
               [=, copier = RunCopier(source, output), at = Indices(starts),
                last = starts.size() - 2](std::int64_t fiber, Range places, std::int64_t limit) {
                 copier.prefetch(begins[std::min(fiber + ahead, last)]);
                 copier.copy(begins[fiber] + (places.begin - at[fiber]), places, limit, shift);
               });
  });
}

/// The part of a fiber within a window, which may reach past either end.
Range part_within(const auto& pattern, std::int64_t extent, std::int64_t fiber, Range window) {
  const auto place = [&](std::int64_t bound) -> std::int64_t {
    if (bound <= 0 || bound >= extent) return pattern.starts[bound <= 0 ? fiber : fiber + 1];
    return pattern.first_at_least(fiber, bound);
  };
  return {place(window.begin), place(window.end)};
}

/// `part_of(k)` gives a source fiber and a window. New fiber k has that fiber's entries within the
/// window, with `shift` added to their coordinates.
template <class PartOf>
Fibers gather_parts(const Fibers& source, std::int64_t count, std::int64_t extent,
                    std::int64_t shift, PartOf part_of) {
  const Buffer begins(index_dtype(source.entries()), count);
  const Array starts = visit_pattern(source, [&](auto pattern) {
    return starts_from(
        count, source.entries(), 4 * count,
        [=, old_extent = source.extent, to = MutableIndices(begins)](std::int64_t k) {
          const auto [fiber, window] = part_of(k);
          const Range run = part_within(pattern, old_extent, fiber, window);
          to.set(k, run.begin);
          return run.size();
        });
  });
  return copy_runs(source, begins, starts, extent, shift);
}

std::int64_t entries_of(std::span<const Fibers> sources) {
  return std::transform_reduce(sources.begin(), sources.end(), std::int64_t{0}, std::plus{},
                               std::mem_fn(&Fibers::entries));
}

/// Looks up `count` cells. `cell_of(k)` gives the fiber and the coordinate of cell k.
template <class CellOf>
Fibers find_cells(const Fibers& source, std::int64_t count, CellOf cell_of) {
  const Buffer slots(index_dtype(source.entries()), count);
  Parts(count, threads_for(8 * count)).run([&](int, Range some) {
    visit_pattern(source, [&](auto pattern) {
      cpu::vectorized([=, to = MutableIndices(slots)] {
        for (std::int64_t k = some.begin; k < some.end; ++k) {
          const auto [fiber, inner] = cell_of(k);
          to.set(k, pattern.slot_of(fiber, inner));
        }
      });
    });
  });
  return fiber_of_slots(source.values, slots.array());
}

/// Copies run 0 of each source, then run 1 of each, and so on. Run r of a source is its `per_run`
/// fibers from r * per_run on. With `shifts`, each source's coordinates are increased by the total
/// extent of the sources before it.
Fibers interleave(std::span<const Fibers> sources, const Array& starts, std::int64_t runs,
                  bool shifts, std::int64_t extent) {
  trace("join");
  const std::int64_t count = starts.size() - 1;
  return build_fibers(
      starts, sources[0].values.dtype(), extent, [&]<class Value>(Output<Value> to) {
        struct Source {
          RunCopier<Value> copier;
          Indices starts;
          std::int64_t per_run;
          std::int64_t shift;
        };
        std::vector<Source> all;
        for (std::int64_t shift = 0; const Fibers& one : sources) {
          all.push_back({{one, to}, one.starts, one.count() / runs, shift});
          shift += shifts ? one.extent : 0;
        }
        const Indices at = starts;
        for_each_part(at[count], [&](Range part) {
          const std::int64_t first_run = fiber_of(at, count, part.begin) / (count / runs);
          cpu::vectorized([=, each = std::span<const Source>(all)] {
            std::int64_t place = at[first_run * (count / runs)];
            for (std::int64_t run = first_run; place < part.end; ++run) {
              for (const Source& one : each) {
                const std::int64_t from = one.starts[run * one.per_run];
                const std::int64_t end = place + one.starts[(run + 1) * one.per_run] - from;
                const Range own{std::max(place, part.begin), std::min(end, part.end)};
                if (own.size() >= 0)
                  one.copier.copy(from + (own.begin - place), own, part.end, one.shift);
                place = end;
              }
            }
          });
        });
      });
}

}  // namespace

Fibers gather(const Fibers& source, const Array& chosen, Range window) {
  trace("gather");
  return gather_parts(source, chosen.size(), window.size(), -window.begin,
                      [=, which = elements<std::int64_t>(chosen)](std::int64_t k) {
                        return std::pair(which[k], window);
                      });
}

Fibers gather(const Fibers& source, Range chosen, Range window) {
  const Pattern pattern = source.pattern();
  if (window.size() < source.extent) {
    return gather_parts(source, chosen.size(), window.size(), -window.begin,
                        [=](std::int64_t k) { return std::pair(chosen.begin + k, window); });
  }
  if (chosen.size() == source.count()) return source;
  const Range old{pattern.starts[chosen.begin], pattern.starts[chosen.end]};
  return build_fibers(starts_of_run(pattern.starts, chosen), source.values.dtype(), source.extent,
                      [&](auto to) {
                        for_each_part(old.size(), [&](Range part) {
                          RunCopier(source, to).copy(old.begin + part.begin, part, part.end, 0);
                        });
                      });
}

Fibers band(const Fibers& source, std::int64_t least, std::int64_t most) {
  // Clamping to the extent keeps fiber + offset from overflowing.
  const auto bound = [extent = source.extent](std::int64_t fiber, std::int64_t offset) {
    return offset >= extent - fiber ? extent : fiber + offset;
  };
  return gather_parts(source, source.count(), source.extent, 0, [=](std::int64_t fiber) {
    return std::pair(fiber, Range{bound(fiber, least), bound(fiber + 1, most)});
  });
}

Fibers fiber_of_slots(const Array& values, const Array& slots) {
  const std::int64_t count = slots.size();
  return Indices(slots).visit([&](const auto* slot) {
    const std::int64_t found = std::count_if(slot, slot + count, [](auto one) { return one >= 0; });
    const Buffer inner(index_dtype(count), found + 1);
    const Buffer picked(values.dtype(), found);
    MutableIndices(inner).visit([&]<class Index>(Index* listed) {
      for (std::int64_t k = 0, next = 0; k < count; ++k) {
        listed[next] = static_cast<Index>(k);
        next += slot[k] >= 0 ? 1 : 0;
      }
      cpu::visit_width(picked.width(), [&](auto size) {
        for_each_part(found, [=, from = elements<Bytes<size>>(values),
                              to = picked.data<Bytes<size>>()](Range part) {
          std::transform(listed + part.begin, listed + part.end, to + part.begin,
                         [=](Index k) { return from[slot[k]]; });
        });
      });
    });
    return single_fiber(inner.array(found), picked.array(), count);
  });
}

Fibers find(const Fibers& source, const Array& chosen, const Array& inner) {
  trace("find");
  return find_cells(source, chosen.size(),
                    [fibers = elements<std::int64_t>(chosen), at = elements<std::int64_t>(inner)](
                        std::int64_t k) { return std::pair(fibers[k], at[k]); });
}

Fibers find_diagonal(const Fibers& source, std::int64_t fiber, std::int64_t inner,
                     std::int64_t length) {
  return find_cells(source, length,
                    [=](std::int64_t k) { return std::pair(fiber + k, inner + k); });
}

Fibers join_fibers(std::span<const Fibers> sources, std::int64_t groups) {
  std::int64_t count = 0;
  for (const Fibers& source : sources) count += source.count();
  const Buffer starts(index_dtype(entries_of(sources)), count + 1);
  MutableIndices next = starts;
  next.set(0, 0);
  for (std::int64_t group = 0; group < groups; ++group) {
    for (const Fibers& source : sources) {
      const std::int64_t each = source.count() / groups;
      const Indices own = Indices(source.starts) + (group * each);
      copy_shifted(own + 1, each, next[0] - own[0], next + 1);
      next = next + each;
    }
  }
  return interleave(sources, starts.array(), groups, false, sources[0].extent);
}

Fibers join_within_fibers(std::span<const Fibers> sources) {
  const Buffer starts = Buffer::zeroed(index_dtype(entries_of(sources)), sources[0].starts.size());
  std::int64_t extent = 0;
  for (const Fibers& source : sources) {
    MutableIndices(starts).visit([&](auto* sums) {
      Indices(source.starts).visit([&](const auto* own) {
        std::transform(sums, sums + starts.size(), own, sums, std::plus{});
      });
    });
    extent += source.extent;
  }
  return interleave(sources, starts.array(), sources[0].count(), true, extent);
}

std::pair<Fibers, Array> kronecker(const Fibers& a, const Fibers& b) {
  trace("kronecker");
  const Pattern left = a.pattern();
  const Pattern right = b.pattern();
  const Buffer lengths(index_dtype(a.entries() * b.entries()), (a.count() * b.count()) + 1);
  const MutableIndices length = lengths;
  for (std::int64_t i = 0, fiber = 0; i < a.count(); ++i) {
    for (std::int64_t k = 0; k < b.count(); ++k)
      length.set(++fiber, left.length(i) * right.length(k));
  }
  const Array starts = accumulate_lengths(lengths);
  const Buffer scales(a.values.dtype(), a.entries() * b.entries());
  const Indices at = starts;
  const Fibers product = build_fibers(
      starts, b.values.dtype(), a.extent * b.extent, [&]<class Value>(Output<Value> to) {
        Shares(at, starts.size() - 1).run([&](int, Range some) {
          cpu::vectorized([=, copier = RunCopier(b, to), values = elements<Value>(a.values),
                           scale = scales.data<Value>(), rows = b.count(), width = b.extent] {
            std::int64_t i = some.begin / rows;
            std::int64_t k = some.begin % rows;
            for (Range run{at[some.begin], at[some.begin]}; run.end < at[some.end];) {
              for (std::int64_t e = left.starts[i]; e < left.starts[i + 1]; ++e) {
                run = {run.end, run.end + right.length(k)};
                copier.copy(right.starts[k], run, at[some.end], left.inner[e] * width);
                fill_run(values[e], scale, run, at[some.end]);
              }
              if (++k == rows) std::tie(i, k) = std::pair(i + 1, 0);
            }
          });
        });
      });
  return {product, scales.array()};
}

}  // namespace fibril::fibers
