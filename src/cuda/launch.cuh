// The one kernel: a grid-stride loop over a 64-bit count. No other code computes an index from the
// grid, or sizes one. Without nvcc, the host runs the same grid a thread at a time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/parallel.h"
#include "cuda/runtime.h"

#ifdef __CUDACC__
#define FIBRIL_KERNEL __host__ __device__
#else
#define FIBRIL_KERNEL
#endif

namespace fibril::cuda {

inline constexpr int block_size = 256;

template <class Body>
FIBRIL_KERNEL void run_thread(std::int64_t block, std::int64_t thread, std::int64_t blocks,
                              std::int64_t count, const Body& body) {
  for (std::int64_t i = (block * block_size) + thread; i < count; i += blocks * block_size) body(i);
}

#ifdef __CUDACC__
template <class Body>
__global__ void __launch_bounds__(block_size) run_grid(std::int64_t count, Body body) {
  run_thread(blockIdx.x, threadIdx.x, gridDim.x, count, body);
}
#endif

/// Queues `body(i)` for every i below `count`, in no order.
template <class Body>
void for_each_index(std::int64_t count, Body body) {
  if (count == 0) return;
  const std::int64_t blocks = std::min(ceil_div(count, block_size), tuning.grid_blocks);
#ifdef __CUDACC__
  const auto stream = static_cast<cudaStream_t>(current_stream);
  run_grid<<<static_cast<unsigned>(blocks), block_size, 0, stream>>>(count, body);
  check(cudaGetLastError());
#else
  for (std::int64_t block = blocks - 1; block >= 0; --block) {
    for (int thread = 0; thread < block_size; ++thread)
      run_thread(block, thread, blocks, count, body);
  }
#endif
}

}  // namespace fibril::cuda
