// The one view that computing runs on. A fiber is a run of entries that share every coordinate but
// that of the last level: a row of CSR, a column of CSC, a leaf of CSF or a run of COO.
//
// Kernels know neither the rank nor the format. view.h turns tensors into fibers, and back.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "cpu/kernels/indices.h"
#include "cpu/layout/entries/outline.h"

namespace fibril::fibers {

using cpu::Outline;

/// A value of any dtype, for kernels that only move it.
template <std::size_t Size>
using Bytes = std::array<std::byte, Size>;

/// Kernels move this many elements at once where they may, since a loop of unknown length costs a
/// mispredicted branch for each fiber.
inline constexpr int burst = 16;

/// The first of some entries whose coordinate is at least `bound`, or else their end. The
/// coordinates ascend, and there are `readable` of them in all. O(log(entries)), without a branch
/// that depends on the coordinates.
template <class Index>
constexpr std::int64_t first_at_least(const Index* inner, Range entries, Index bound,
                                      std::int64_t readable) {
  std::int64_t first = entries.begin;
  std::int64_t left = entries.size();
  for (; left > burst; left -= left / 2)
    first += inner[first + (left / 2) - 1] < bound ? left / 2 : 0;
  const Index* near = inner + first;
  Index below = 0;
  if (first <= readable - burst) {
#pragma GCC unroll 1
    for (Index k = 0, end = left; k < burst; ++k) below += Index{k < end} & Index{near[k] < bound};
  } else {
    while (below < left && near[below] < bound) ++below;
  }
  return first + below;
}

/// Where the entries lie, as pointers that a kernel can take by value.
template <class Pointer>
struct PatternOf {
  Pointer starts;  ///< Each fiber's first entry, followed by the number of entries.
  Pointer inner;   ///< Each entry's coordinate within its fiber.
  std::int64_t entries;

  Range operator[](std::int64_t fiber) const { return {starts[fiber], starts[fiber + 1]}; }
  auto length(std::int64_t fiber) const { return starts[fiber + 1] - starts[fiber]; }

  /// The first of a fiber's entries whose coordinate is at least `bound`, or else its end.
  std::int64_t first_at_least(std::int64_t fiber, std::int64_t bound) const {
    return Indices(inner).visit([&]<class Index>(const Index* coordinates) {
      if (bound > std::numeric_limits<Index>::max()) return (*this)[fiber].end;
      return fibers::first_at_least(coordinates, (*this)[fiber], static_cast<Index>(bound),
                                    entries);
    });
  }

  /// The entry of a fiber that has this coordinate, or else -1.
  std::int64_t slot_of(std::int64_t fiber, std::int64_t coordinate) const {
    const std::int64_t slot = first_at_least(fiber, coordinate);
    return slot < starts[fiber + 1] && inner[slot] == coordinate ? slot : -1;
  }
};

using Pattern = PatternOf<Indices>;

/// A pattern with 32-bit indices, for the tuned loops that index lookup tables by coordinate. Such
/// tables are never longer than 2^31.
using NarrowPattern = PatternOf<const Index32*>;

/// `starts` and `inner` are each int32 or int64.
struct Fibers {
  Array starts;
  Array inner;
  Array values;
  std::int64_t extent = 0;     ///< The size of the last level.
  std::vector<Array> outer{};  ///< As in `Outline`. Empty if the fibers are a table.

  std::int64_t count() const { return starts.size() - 1; }
  std::int64_t entries() const { return inner.size(); }
  Pattern pattern() const { return {starts, inner, entries()}; }

  /// Requires fibers that `narrowed` made.
  NarrowPattern narrow_pattern() const {
    return {elements<Index32>(starts), elements<Index32>(inner), entries()};
  }
};

/// The source with int32 starts and coordinates. Requires that they fit int32.
Fibers narrowed(Fibers source);

/// One fiber of these entries.
Fibers single_fiber(Array inner, Array values, std::int64_t extent);

/// The starts of a range of fibers, counted from the range's first entry.
Array starts_of_run(Indices starts, Range fibers);

/// The starts that result from joining every `step` consecutive fibers into one.
Array every_nth_start(const Array& starts, std::int64_t step);

}  // namespace fibril::fibers
