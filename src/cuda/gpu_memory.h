// One GPU's memory, and when it is safe to use again.
//
// An array that has left its operation may be read by any stream of any library, even a stream that
// has since been destroyed. Only waiting for the whole GPU shows that all such reads have finished.
// So these arrays are retired when they are dropped, and a helper thread waits once and then frees
// many of them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

namespace fibril::cuda {

/// Discards a CUDA error, for code that cannot throw. A device fault persists, so the next call
/// reports it. Any other error is cleared, or it would be blamed on the next launch.
inline void ignore(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
}

class GpuMemory {
 public:
  /// That GPU must be the current one. The result lives as long as the process.
  static GpuMemory& of(int gpu);

  /// Allocates memory in the order of `stream`. Returns null if there is no room.
  void* take(std::size_t bytes, cudaStream_t stream);

  /// Frees an array that only `stream` has used.
  void free(void* address, std::size_t bytes, cudaStream_t stream) noexcept;

  /// Sets an array aside, to be freed once the GPU has finished all earlier work. Any thread may
  /// call this, and it does not wait for the GPU.
  void retire(void* address, std::size_t bytes) noexcept;

 private:
  explicit GpuMemory(int gpu);

  /// Counts bytes that were taken, or with a negative number freed.
  void count_in_use(std::int64_t bytes) noexcept;

  /// Frees all that was retired before the call.
  void reclaim();
  /// Calls `reclaim` until at most `most_retired_` bytes are retired. Runs on the helper thread.
  void reclaim_surplus();

  int gpu_;
  cudaMemPool_t pool_ = nullptr;
  std::size_t most_retired_ = 0;
  std::int64_t most_idle_ = 0;

  std::mutex reclaiming_;  // Held for the whole of a `reclaim`.
  std::mutex mutex_;       // For the members below.
  std::int64_t in_use_ = 0;
  std::int64_t threshold_ = 0;  // The pool unmaps idle memory while it holds more than this.
  std::vector<std::pair<void*, std::size_t>> retired_;
  std::size_t retired_bytes_ = 0;
  bool has_helper_ = false;
  bool is_exiting_ = false;
  std::future<void> helper_;
};

/// A little of the host's memory that any GPU writes directly, which spares the driver a second
/// copy and a second wait. Freeing it would wait for the whole GPU, so it is kept for the next use.
class PinnedPage {
 public:
  static constexpr int size = 4096;

  PinnedPage();
  PinnedPage(const PinnedPage&) = delete;
  PinnedPage& operator=(const PinnedPage&) = delete;
  ~PinnedPage();

  void* address() const { return address_; }

 private:
  void* address_ = nullptr;
};

}  // namespace fibril::cuda
