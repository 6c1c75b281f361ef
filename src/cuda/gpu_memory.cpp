#include "cuda/gpu_memory.h"

#include <cstdint>
#include <map>
#include <utility>

#include "cuda/runtime.h"

namespace fibril::cuda {
namespace {

// Each spare page starts with the address of the next.
std::mutex pages_mutex;
void* spare_pages = nullptr;

}  // namespace

PinnedPage::PinnedPage() {
  const std::scoped_lock lock(pages_mutex);
  if (spare_pages == nullptr) {
    check(cudaHostAlloc(&address_, size, cudaHostAllocPortable));
  } else {
    address_ = std::exchange(spare_pages, *static_cast<void**>(spare_pages));
  }
}

PinnedPage::~PinnedPage() {
  const std::scoped_lock lock(pages_mutex);
  *static_cast<void**>(address_) = std::exchange(spare_pages, address_);
}

GpuMemory& GpuMemory::of(int gpu) {
  // Static tensors may be destroyed after this registry, so its destructor frees nothing. It only
  // ends the helper threads before CUDA's runtime shuts down.
  struct Known {
    ~Known() {
      for (const auto& [number, memory] : by_gpu) {
        std::unique_lock lock(memory->mutex_);
        memory->is_exiting_ = true;
        const std::future<void> helper = std::move(memory->helper_);
        lock.unlock();
      }
    }

    std::mutex mutex;
    std::map<int, GpuMemory*> by_gpu;
  };
  static Known known;
  const std::scoped_lock lock(known.mutex);
  if (!known.by_gpu.contains(gpu)) known.by_gpu.emplace(gpu, new GpuMemory(gpu));
  return *known.by_gpu.at(gpu);
}

GpuMemory::GpuMemory(int gpu) : gpu_(gpu) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu;
  check(cudaMemPoolCreate(&pool_, &properties));
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  most_retired_ = total / 32;
  most_idle_ = static_cast<std::int64_t>(total / 4);
}

// Mapping memory costs more than most kernels, so the pool should keep some that is idle. Its
// threshold counts the memory in use too, so the threshold must follow that.
void GpuMemory::count_in_use(std::int64_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  in_use_ += bytes;
  if (std::abs(in_use_ + most_idle_ - threshold_) < most_idle_ / 16) return;
  auto threshold = static_cast<std::uint64_t>(threshold_ = in_use_ + most_idle_);
  ignore(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &threshold));
}

void GpuMemory::free(void* address, std::size_t bytes, cudaStream_t stream) noexcept {
  ignore(cudaFreeAsync(address, stream));
  count_in_use(-static_cast<std::int64_t>(bytes));
}

void* GpuMemory::take(std::size_t bytes, cudaStream_t stream) {
  void* address = nullptr;
  cudaError_t status = cudaMallocFromPoolAsync(&address, bytes, pool_, stream);
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    reclaim();
    status = cudaMallocFromPoolAsync(&address, bytes, pool_, stream);
  }
  status == cudaErrorMemoryAllocation ? ignore(status) : check(status);
  if (status != cudaSuccess) return nullptr;
  count_in_use(static_cast<std::int64_t>(bytes));
  return address;
}

void GpuMemory::retire(void* address, std::size_t bytes) noexcept try {
  constexpr std::size_t granule = 512;  // The least that an allocation takes.
  const std::scoped_lock lock(mutex_);
  retired_.emplace_back(address, bytes);
  retired_bytes_ += bytes + granule;
  if (retired_bytes_ <= most_retired_ || has_helper_ || is_exiting_) return;
  helper_ = std::async(std::launch::async, &GpuMemory::reclaim_surplus, this);
  has_helper_ = true;
} catch (const std::exception&) {
  // If no thread can be started, the arrays stay retired until the next attempt.
}

void GpuMemory::reclaim() {
  const std::scoped_lock one_at_a_time(reclaiming_);
  std::unique_lock lock(mutex_);
  const auto arrays = std::exchange(retired_, {});
  retired_bytes_ = 0;
  lock.unlock();
  ignore(cudaDeviceSynchronize());
  for (const auto& [address, bytes] : arrays) free(address, bytes, cudaStreamPerThread);
  // Other streams may now take the memory, and the pool gives back what it has too much of.
  ignore(cudaStreamSynchronize(cudaStreamPerThread));
}

void GpuMemory::reclaim_surplus() {
  ignore(cudaSetDevice(gpu_));
  while (true) {
    reclaim();
    const std::scoped_lock lock(mutex_);
    has_helper_ = retired_bytes_ > most_retired_ && !is_exiting_;
    if (!has_helper_) return;
  }
}

}  // namespace fibril::cuda
