// One GPU's memory, and when it is safe to use again.
//
// An array that has left its operation may be read by any stream of any library, also one that has
// since been destroyed. Only waiting for the whole GPU shows that all those have finished. So such
// arrays are set aside when they are dropped, and a thread of its own waits once for many of them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

namespace fibril::cuda {

/// Where nothing can be thrown. A fault of the device lasts, so the next call reports it. Any other
/// is cleared, or it would be blamed on the next launch.
inline void ignore(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
}

class GpuMemory {
 public:
  /// That GPU must be the current one. The result lives as long as the process.
  static GpuMemory& of(int gpu);

  /// In the order of a stream. Null if there is no room.
  void* take(std::size_t bytes, cudaStream_t stream);

  /// For an array that only this stream has seen.
  void free(void* address, std::size_t bytes, cudaStream_t stream) noexcept;

  /// From any thread, and without waiting.
  void retire(void* address, std::size_t bytes) noexcept;

 private:
  explicit GpuMemory(int gpu);

  /// Counts bytes that were taken, or with a negative number freed.
  void count_in_use(std::int64_t bytes) noexcept;

  /// Frees all that was retired before the call.
  void reclaim();
  /// The same until few enough bytes are left.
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
