#include "cpu/kernels/locality.h"

#include <algorithm>
#include <bitset>

namespace fibril::fibers {

bool is_scattered(Indices indices, std::int64_t count) {
  constexpr std::int64_t neighbourhood = 512;
  // A band of 8,192 indices stays in cache. It spans 16 neighbourhoods, and can overlap two more.
  constexpr std::size_t cached_neighbourhoods = 18;
  std::bitset<1024> visited;
  for (std::int64_t i = 0; i < count; ++i) {
    visited[indices[i] / neighbourhood % visited.size()] = true;
  }
  return visited.count() > cached_neighbourhoods;
}

bool is_local(const Array& indices) {
  constexpr std::int64_t stretches = 8;
  const std::int64_t step = indices.size() / stretches;
  int scattered = 0;
  for (std::int64_t k = 0; k < stretches; ++k) {
    scattered +=
        is_scattered(Indices(indices) + (step * k), std::min<std::int64_t>(step, 256)) ? 1 : 0;
  }
  return 2 * scattered < stretches;
}

}  // namespace fibril::fibers
