// Loops in which a thread takes a few indices at once. With one load in flight for each thread, a
// GPU's memory stands idle for much of the time.
#pragma once

#include <array>
#include <optional>

#include "backend/cuda/launch.cuh"
#include "backend/cuda/primitives.h"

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

/// Queues `body(indices)` on batches that cover all below `count`. It must be safe to repeat.
template <class Body>
void for_each_batch(std::int64_t count, Body body) {
  for_each_index(batch_count(count),
                 [=] FIBRIL_KERNEL(std::int64_t batch) { body(indices_of(batch, count)); });
}

/// The largest of the numbers that `body(indices)` gives, and at least zero. With `are_falling`,
/// those above zero fall as the index rises, so each thread stops at its first.
template <class Body>
std::int64_t largest_of(std::int64_t count, Body body, bool are_falling = false) {
  if (count == 0) return 0;
  const std::int64_t batches = batch_count(count);
  const std::int64_t threads = std::min(batches, ceil_div(tuning.grid_blocks, 4) * block_size);
  const Array by_thread = allocate(Dtype::int64, threads);
  auto* out = address_as<std::int64_t>(by_thread);
  for_each_index(threads, [=] FIBRIL_KERNEL(std::int64_t thread) {
    std::int64_t largest = 0;
    for (std::int64_t b = thread; b < batches && !(are_falling && largest > 0); b += threads) {
      for (const std::int64_t number : body(indices_of(b, count))) {
        largest = std::max(largest, number);
      }
    }
    out[thread] = largest;
  });
  return maximum(by_thread);
}

/// The first index below `count` for which `holds(indices)` says so. Later ones may go unasked.
template <class Predicate>
std::optional<std::int64_t> first_where(std::int64_t count, Predicate holds) {
  const auto distance_from_end = [=] FIBRIL_KERNEL(const Indices& at) {
    const Batch<bool> found = holds(at);
    return each([&](int k) { return found[k] ? count - at[k] : 0; });
  };
  const std::int64_t distance = largest_of(count, distance_from_end, true);
  return distance == 0 ? std::nullopt : std::optional(count - distance);
}

}  // namespace fibril::cuda
