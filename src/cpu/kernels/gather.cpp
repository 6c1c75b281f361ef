#include "cpu/kernels/gather.h"

#include "cpu/kernels/executor.h"

namespace fibril::fibers {
namespace {

/// New fiber f is the source's entries from begins[f] on.
Fibers copy_runs(const Fibers& source, const Index* begins, const Array& starts,
                 std::int64_t extent, Index shift) {
  return build_fibers(starts, source.values.dtype(), extent, [&](auto output) {
    constexpr std::int64_t ahead = 12;  // Runs may lie anywhere, so each is asked for this early.
    for_pieces(starts,
               [=, copier = RunCopier(source, output), at = elements<Index>(starts),
                last = starts.size() - 2](std::int64_t fiber, Range places, std::int64_t limit) {
                 copier.prefetch(begins[std::min(fiber + ahead, last)]);
                 copier.copy(begins[fiber] + (places.begin - at[fiber]), places, limit, shift);
               });
  });
}

/// New fiber f is the source's entries `run_of(f)`, with `shift` added to their coordinates.
template <class RunOf>
std::optional<Fibers> gather_runs(const Fibers& source, std::int64_t count, std::int64_t extent,
                                  Index shift, RunOf run_of) {
  const Buffer begins(Dtype::int32, count);
  const auto starts = starts_from(count, 4 * count, [=, to = begins.data<Index>()](auto fiber) {
    const Range run = run_of(fiber);
    to[fiber] = static_cast<Index>(run.begin);
    return static_cast<Index>(run.size());
  });
  if (!starts) return std::nullopt;
  return copy_runs(source, begins.data<Index>(), *starts, extent, shift);
}

/// The part of a fiber within a window, which may reach past either end.
Range part_within(Pattern pattern, std::int64_t extent, std::int64_t fiber, Range window) {
  const auto place = [&](std::int64_t bound) -> std::int64_t {
    if (bound <= 0 || bound >= extent) return pattern.starts[bound <= 0 ? fiber : fiber + 1];
    return pattern.first_at_least(fiber, static_cast<Index>(bound));
  };
  return {place(window.begin), place(window.end)};
}

/// `cell_of(k)` is a fiber and a coordinate.
template <class CellOf>
Fibers find_cells(const Fibers& source, std::int64_t count, CellOf cell_of) {
  const Buffer slots(Dtype::int32, count);
  Parts(count, threads_for(8 * count)).run([&](int, Range some) {
    cpu::vectorized([=, pattern = source.pattern(), to = slots.data<Index>()] {
      for (std::int64_t k = some.begin; k < some.end; ++k) {
        const auto [fiber, inner] = cell_of(k);
        to[k] = pattern.slot_of(fiber, static_cast<Index>(inner));
      }
    });
  });
  return fiber_of_slots(source.values, slots.array());
}

/// The result's entries are runs that the sources take turns to give. Run r of a source is its
/// fibers from r * per_run on, and each source's coordinates are shifted past those before, if
/// asked.
Fibers interleave(std::span<const Fibers> sources, const Array& starts, std::int64_t runs,
                  bool shifts, std::int64_t extent) {
  const std::int64_t count = starts.size() - 1;
  return build_fibers(
      starts, sources[0].values.dtype(), extent, [&]<class Value>(Output<Value> to) {
        struct Source {
          RunCopier<Value> copier;
          const Index* starts;
          std::int64_t per_run;
          Index shift;
        };
        std::vector<Source> all;
        for (std::int64_t shift = 0; const Fibers& one : sources) {
          all.push_back(
              {{one, to}, one.pattern().starts, one.count() / runs, static_cast<Index>(shift)});
          shift += shifts ? one.extent : 0;
        }
        const Index* at = elements<Index>(starts);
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

std::optional<Fibers> gather(const Fibers& source, const Array& chosen, Range window) {
  return gather_runs(source, chosen.size(), window.size(), static_cast<Index>(-window.begin),
                     [=, pattern = source.pattern(), extent = source.extent,
                      which = elements<std::int64_t>(chosen)](std::int64_t k) {
                       return part_within(pattern, extent, which[k], window);
                     });
}

Fibers gather(const Fibers& source, Range chosen, Range window) {
  const Pattern pattern = source.pattern();
  if (window.size() < source.extent) {
    return *gather_runs(source, chosen.size(), window.size(), static_cast<Index>(-window.begin),
                        [=, extent = source.extent](std::int64_t k) {
                          return part_within(pattern, extent, chosen.begin + k, window);
                        });
  }
  if (chosen.size() == source.count()) return source;
  const Index* old = pattern.starts + chosen.begin;
  return build_fibers(starts_of_run(pattern.starts, chosen), source.values.dtype(), source.extent,
                      [&](auto to) {
                        for_each_part(old[chosen.size()] - *old, [&](Range part) {
                          RunCopier(source, to).copy(*old + part.begin, part, part.end, 0);
                        });
                      });
}

Fibers band(const Fibers& source, std::int64_t least, std::int64_t most) {
  const Range offsets{std::clamp(least, -most_entries, most_entries),
                      std::clamp(most, -most_entries, most_entries) + 1};
  return *gather_runs(source, source.count(), source.extent, 0,
                      [=, pattern = source.pattern(), extent = source.extent](std::int64_t fiber) {
                        return part_within(pattern, extent, fiber,
                                           {fiber + offsets.begin, fiber + offsets.end});
                      });
}

Fibers fiber_of_slots(const Array& values, const Array& slots) {
  const Index* slot = elements<Index>(slots);
  const std::int64_t count = slots.size();
  const auto found = std::count_if(slot, slot + count, [](Index one) { return one >= 0; });
  const Buffer inner(Dtype::int32, found + 1);
  for (Index k = 0, *next = inner.data<Index>(); k < count; ++k) {
    *next = k;
    next += slot[k] >= 0 ? 1 : 0;
  }
  const Buffer picked(values.dtype(), found);
  cpu::visit_width(picked.width(), [&](auto size) {
    for_each_part(found, [=, from = elements<Bytes<size>>(values), at = inner.data<Index>(),
                          to = picked.data<Bytes<size>>()](Range part) {
      for (std::int64_t k = part.begin; k < part.end; ++k) to[k] = from[slot[at[k]]];
    });
  });
  return single_fiber(inner.array(found), picked.array(), count);
}

Fibers find(const Fibers& source, const Array& chosen, const Array& inner) {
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
  const Buffer starts(Dtype::int32, count + 1);
  Index* next = starts.data<Index>();
  *next = 0;
  for (std::int64_t group = 0; group < groups; ++group) {
    for (const Fibers& source : sources) {
      const std::int64_t each = source.count() / groups;
      const Index* own = source.pattern().starts + (group * each);
      std::transform(own + 1, own + each + 1, next + 1,
                     [shift = *next - *own](Index start) { return start + shift; });
      next += each;
    }
  }
  return interleave(sources, starts.array(), groups, false, sources[0].extent);
}

Fibers join_within_fibers(std::span<const Fibers> sources) {
  const Buffer starts = Buffer::zeroed(Dtype::int32, sources[0].starts.size());
  std::int64_t extent = 0;
  for (const Fibers& source : sources) {
    Index* sums = starts.data<Index>();
    std::transform(sums, sums + starts.size(), source.pattern().starts, sums, std::plus{});
    extent += source.extent;
  }
  return interleave(sources, starts.array(), sources[0].count(), true, extent);
}

std::pair<Fibers, Array> kronecker(const Fibers& a, const Fibers& b) {
  const Pattern left = a.pattern();
  const Pattern right = b.pattern();
  const Buffer lengths(Dtype::int32, (a.count() * b.count()) + 1);
  Index* length = lengths.data<Index>() + 1;
  for (std::int64_t i = 0; i < a.count(); ++i) {
    for (std::int64_t k = 0; k < b.count(); ++k) *length++ = left.length(i) * right.length(k);
  }
  const Array starts = *accumulate_lengths(lengths);
  const Buffer scales(a.values.dtype(), a.entries() * b.entries());
  const Index* at = elements<Index>(starts);
  const Fibers product = build_fibers(
      starts, b.values.dtype(), a.extent * b.extent, [&]<class Value>(Output<Value> to) {
        Shares(at, starts.size() - 1).run([&](int, Range some) {
          cpu::vectorized([=, copier = RunCopier(b, to), values = elements<Value>(a.values),
                           scale = scales.data<Value>(), rows = b.count(), width = b.extent] {
            std::int64_t i = some.begin / rows;
            std::int64_t k = some.begin % rows;
            for (Range run{at[some.begin], at[some.begin]}; run.end < at[some.end];) {
              for (Index e = left.starts[i]; e < left.starts[i + 1]; ++e) {
                run = {run.end, run.end + right.length(k)};
                copier.copy(right.starts[k], run, at[some.end],
                            static_cast<Index>(left.inner[e] * width));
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
