// Loops in which a thread takes a few indices at once. With one load in flight for each thread, a
// GPU's memory stands idle for much of the time.
#pragma once

#include <array>

#include "cuda/launch.cuh"
#include "cuda/primitives.h"

namespace fibril::cuda {

inline constexpr int batch_size = 4;

template <class T>
using Batch = std::array<T, batch_size>;
using Indices = Batch<std::int64_t>;

/// The batch of `item(0)`, `item(1)` and so on.
template <class Item>
FIBRIL_KERNEL auto each(const Item& item) {
  Batch<decltype(item(0))> items;
  for (int k = 0; k < batch_size; ++k) items[k] = item(k);
  return items;
}

constexpr std::int64_t batch_count(std::int64_t count) {
  return ceil_div(count, block_size * batch_size) * block_size;
}

/// Neighbouring threads get neighbouring indices. The last index stands in for any past the end.
FIBRIL_KERNEL inline Indices indices_of(std::uint64_t batch, std::int64_t count) {
  const std::int64_t first = (batch / block_size * block_size * batch_size) + (batch % block_size);
  return each([&](int k) { return std::min(first + (k * block_size), count - 1); });
}

/// Queues `body(indices)` on batches that cover all below `count`. Several threads may get the last
/// index at once, so the body must not read what it writes.
template <class Body>
void for_each_batch(std::int64_t count, Body body) {
  for_each_index(batch_count(count),
                 [=] FIBRIL_KERNEL(std::int64_t batch) { body(indices_of(batch, count)); });
}

/// Queues a search for the first index below `count` for which `holds` is true. If there is such an
/// index i, `*finding` is raised to count - i.
template <class Predicate>
void look_for_first(std::int64_t count, std::int64_t* finding, Predicate holds) {
  for_each_batch(count, [=] FIBRIL_KERNEL(const Indices& at) {
    const Batch<bool> found = holds(at);
    for (int k = 0; k < batch_size; ++k) raise_to(finding, found[k] ? count - at[k] : 0);
  });
}

}  // namespace fibril::cuda
