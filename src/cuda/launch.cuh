// The one kernel: a grid-stride loop over a 64-bit count. No other code computes an index from the
// grid, or sizes one. Without nvcc, the host runs the same grid a thread at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/any_device.h"
#include "core/parallel.h"
#include "cuda/runtime.h"

/// Within a task: declares an uninitialised array that the block's threads share.
#ifdef __CUDA_ARCH__
#define FIBRIL_BLOCK_ARRAY(Type, name, size)                         \
  __shared__ __align__(16) char name##_bytes[(size) * sizeof(Type)]; \
  Type* const name = reinterpret_cast<Type*>(name##_bytes)
#else
#define FIBRIL_BLOCK_ARRAY(Type, name, size) Type name[size]
#endif

namespace fibril::cuda {

inline constexpr int block_size = 256;
inline constexpr int warp_size = 32;

template <class Task>
FIBRIL_KERNEL void run_block(std::int64_t block, std::int64_t blocks, std::int64_t count,
                             const Task& task) {
  for (std::int64_t t = block; t < count; t += blocks) task(t);
}

#ifdef __CUDACC__
template <class Task>
__global__ void __launch_bounds__(block_size)
    run_grid(std::int64_t count, const __grid_constant__ Task task) {
  run_block(blockIdx.x, gridDim.x, count, task);
}
#endif

/// Queues `task(t)` for every t below `count`, in no order. All threads of one block run each task
/// together, so a task must write only through `share`.
template <class Task>
void for_each_task(std::int64_t count, const Task& task) {
  if (count == 0) return;
  const std::int64_t blocks = std::min(count, tuning.grid_blocks);
#ifdef __CUDACC__
  const auto stream = static_cast<cudaStream_t>(current_stream);
  run_grid<<<static_cast<unsigned>(blocks), block_size, 0, stream>>>(count, task);
  check(cudaGetLastError());
#else
  for (std::int64_t block = blocks - 1; block >= 0; --block) run_block(block, blocks, count, task);
#endif
}

/// Within a task: calls `body(i)` for each i in the range, divided among the block's threads.
template <class Body>
FIBRIL_KERNEL void share(Range range, const Body& body) {
  const auto run_thread = [&](int thread) {
    for (std::int64_t i = range.begin + thread; i < range.end; i += block_size) body(i);
  };
#ifdef __CUDA_ARCH__
  run_thread(static_cast<int>(threadIdx.x));
#else
  for (int thread = block_size - 1; thread >= 0; --thread) run_thread(thread);
#endif
}

/// Within a task: waits until the writes of all earlier `share` calls are complete.
FIBRIL_KERNEL inline void wait_for_block() {
#ifdef __CUDA_ARCH__
  __syncthreads();
#endif
}

/// Within a kernel: atomically sets `*finding` to the greater of itself and `number`.
FIBRIL_KERNEL inline void raise_to(std::int64_t* finding, std::int64_t number) {
#ifdef __CUDA_ARCH__
  if (number > 0 && number > *static_cast<volatile std::int64_t*>(finding)) {
    atomicMax(reinterpret_cast<long long*>(finding), static_cast<long long>(number));
  }
#else
  *finding = std::max(*finding, number);
#endif
}

/// Queues `body(i)` for every i below `count`, in no order.
template <class Body>
void for_each_index(std::int64_t count, Body body) {
  for_each_task(ceil_div(count, block_size), [=] FIBRIL_KERNEL(std::int64_t t) {
    share({t * block_size, std::min(count, (t + 1) * block_size)}, body);
  });
}

/// Whether this is the first thread of its warp. On the host, one thread stands for the whole warp.
FIBRIL_KERNEL inline bool leads_warp() {
#ifdef __CUDA_ARCH__
  return threadIdx.x % warp_size == 0;
#else
  return true;
#endif
}

/// Queues `body(w)` for every w below `count`, in no order. All threads of one warp run it
/// together.
template <class Body>
void for_each_warp(std::int64_t count, Body body) {
#ifdef __CUDACC__
  for_each_index(count * warp_size, [=] FIBRIL_KERNEL(std::int64_t i) { body(i / warp_size); });
#else
  for_each_index(count, body);
#endif
}

/// Within a warp: merges `state_of(lane)` for all lanes, as a tree that keeps their order. Only the
/// thread that leads the warp gets the result.
template <class Fold, class StateOf>
FIBRIL_KERNEL auto merge_across_warp(const Fold& fold, const StateOf& state_of) {
  using State = typename Fold::State;
#ifdef __CUDA_ARCH__
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  State own = state_of(lane);
  for (int distance = 1; distance < warp_size; distance *= 2) {
    std::array<unsigned, sizeof(State) / sizeof(unsigned)> words;
    static_assert(sizeof(words) == sizeof(State));
    memcpy(words.data(), &own, sizeof(State));
    for (unsigned& word : words) word = __shfl_down_sync(~0U, word, distance);
    State later;
    memcpy(&later, words.data(), sizeof(State));
    if (lane % (2 * distance) == 0) fold.merge(own, later);
  }
  return own;
#else
  std::array<State, warp_size> states;
  for (int lane = 0; lane < warp_size; ++lane) states[lane] = state_of(lane);
  for (int distance = 1; distance < warp_size; distance *= 2) {
    for (int lane = 0; lane < warp_size; lane += 2 * distance)
      fold.merge(states[lane], states[lane + distance]);
  }
  return states[0];
#endif
}

}  // namespace fibril::cuda
