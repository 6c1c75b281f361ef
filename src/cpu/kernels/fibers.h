// A tensor as fibers: runs of entries that share every coordinate but that of the last level. A
// fiber is a row of CSR, a column of CSC, a leaf of CSF or a run of COO.
//
// There is one fiber, perhaps empty, for each cell of the outer levels, row-major. So kernels need
// not know the rank or the format. plan/kernels.h says which tensors can be seen this way.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/buffer.h"
#include "core/parallel.h"
#include "core/tensor.h"

namespace fibril::fibers {

using Index = std::int32_t;
inline constexpr std::int64_t most_entries = std::numeric_limits<Index>::max();

/// A value of any dtype, for kernels that only move it.
template <std::size_t Size>
using Bytes = std::array<std::byte, Size>;

/// Kernels move this many elements at once where they may, since a loop of unknown length costs a
/// mispredicted branch for each fiber.
inline constexpr int burst = 16;

/// Where the entries lie, as plain pointers that a kernel can take by value.
struct Pattern {
  const Index* starts;  ///< Of each fiber, and last the number of entries.
  const Index* inner;   ///< Each entry's coordinate within its fiber.
  std::int64_t entries;

  constexpr Index length(std::int64_t fiber) const { return starts[fiber + 1] - starts[fiber]; }

  /// The first of a fiber's entries whose coordinate is at least `bound`, or else its end.
  constexpr Index first_at_least(std::int64_t fiber, Index bound) const {
    Index first = starts[fiber];
    Index left = length(fiber);
    for (; left > burst; left -= left / 2) {
      first += inner[first + (left / 2) - 1] < bound ? left / 2 : 0;
    }
    Index below = 0;
    if (first <= entries - burst) {
      const Index* near = inner + first;
#pragma GCC unroll 1
      for (Index k = 0; k < burst; ++k) below += Index{k < left} & Index{near[k] < bound};
    } else {
      while (below < left && inner[first + below] < bound) ++below;
    }
    return first + below;
  }

  /// The entry of a fiber that has this coordinate, or else -1.
  constexpr Index slot_of(std::int64_t fiber, Index coordinate) const {
    const Index slot = first_at_least(fiber, coordinate);
    return slot < starts[fiber + 1] && inner[slot] == coordinate ? slot : -1;
  }
};

struct Fibers {
  Array starts;
  Array inner;
  Array values;
  std::int64_t extent = 0;  ///< Of the last level.

  std::int64_t count() const { return starts.size() - 1; }
  std::int64_t entries() const { return inner.size(); }
  Pattern pattern() const { return {elements<Index>(starts), elements<Index>(inner), entries()}; }
};

/// Whether the plan chooses fibers for the tensor, and its arrays are fit for them.
bool has_fibers(const Tensor& tensor);

/// The arrays are the tensor's own. Only the starts may have to be found, in one pass.
Fibers fibers_of(const Tensor& tensor);

/// The fibers must run along the target's last level, with one for each cell of its other levels.
Tensor tensor_of(const Fibers& fibers, Layout target, const Scalar& fill);

/// One fiber of these entries.
Fibers single_fiber(Array inner, Array values, std::int64_t extent);

/// 0, 1, 2 and so on.
Array counting(std::int64_t count);

/// The starts of a run of fibers, counted from its first entry.
Array starts_of_run(const Index* starts, Range fibers);

/// The starts of runs of `step` fibers.
Array every_nth_start(const Array& starts, std::int64_t step);

}  // namespace fibril::fibers
