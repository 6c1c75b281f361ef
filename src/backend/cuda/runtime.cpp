#include "backend/cuda/runtime.h"

#include <cuda_runtime_api.h>

#include <algorithm>

namespace fibril::cuda {
namespace {

cudaStream_t stream() { return static_cast<cudaStream_t>(current_stream); }

/// Mapping memory costs more than most kernels, so the pool keeps up to a quarter of the device's.
cudaMemPool_t pool() {
  static cudaMemPool_t shared = [] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t made = nullptr;
    check(cudaMemPoolCreate(&made, &properties));
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    std::uint64_t kept = total / 4;
    check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept));
    return made;
  }();
  return shared;
}

/// For destructors, which cannot throw. A fault of the device lasts, so the next call reports it.
void ignore(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
}

}  // namespace

void check(int status) {
  const auto error = static_cast<cudaError_t>(status);
  if (error == cudaSuccess) return;
  cudaGetLastError();  // Or it would be blamed on the next launch.
  if (error == cudaErrorMemoryAllocation) throw OutOfMemory("the GPU is out of memory");
  throw DeviceError("CUDA failed with ", cudaGetErrorName(error), ": ", cudaGetErrorString(error));
}

std::optional<std::string> why_unavailable() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  ignore(status);
  if (status == cudaSuccess && count > 0) return std::nullopt;
  return cat("there is no GPU to use: ",
             status == cudaSuccess ? "none is visible" : cudaGetErrorString(status));
}

void require_device() {
  if (const auto reason = why_unavailable()) throw DeviceError(*reason);
  int device = 0;
  check(cudaGetDevice(&device));
  if (device != 0) {
    throw DeviceError("Fibril uses CUDA's device 0, but this thread is on device ", device,
                      "; choose the GPU with CUDA_VISIBLE_DEVICES");
  }
}

Array allocate(Dtype dtype, const Natural& size) {
  const Natural bytes = std::max<Natural>(size, 1) * itemsize(dtype);
  void* address = nullptr;
  const cudaError_t status =
      bytes.bit_width() > 48
          ? cudaErrorMemoryAllocation
          : cudaMallocFromPoolAsync(&address, bytes.low_word(), pool(), stream());
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    throw OutOfMemory("an array of ", size, " ", dtype, " elements needs ", bytes,
                      " bytes, which the GPU does not have free");
  }
  check(status);
  // Every other stream's use of it ended with an operation that has returned.
  const std::shared_ptr<void> owner(address,
                                    [](void* held) { ignore(cudaFreeAsync(held, stream())); });
  return {dtype, owner, static_cast<std::int64_t>(size.low_word()), Device::cuda};
}

void clear(ArrayView array) {
  const std::int64_t bytes = array.size() * itemsize(array.dtype());
  if (bytes == 0) return;
  check(cudaMemsetAsync(address_as<void>(array), 0, bytes, stream()));
}

void copy_bytes(void* to, const void* from, std::int64_t bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()));
  finish();
}

void finish() { check(cudaStreamSynchronize(stream())); }

void wait_for_device() noexcept { ignore(cudaDeviceSynchronize()); }

}  // namespace fibril::cuda
