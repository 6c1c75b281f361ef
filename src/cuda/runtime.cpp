#include "cuda/runtime.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <memory>

#include "cuda/contexts.h"
#include "cuda/gpu_memory.h"

namespace fibril::cuda {
namespace {

cudaStream_t stream() { return static_cast<cudaStream_t>(current_stream); }

/// The outermost operation that this thread is in, once it has chosen a GPU.
struct Session {
  std::uint64_t number = 0;  ///< Unique in the process, or zero outside an operation.
  int gpu = 0;
  bool has_moved = false;  ///< Whether the thread was switched away from the caller's GPU.
};

thread_local Session session;

void end_session() {
  const Session ended = std::exchange(session, {});
  // Nothing may still be reading the caller's arrays once the operation returns, or throws.
  const cudaError_t status =
      current_completion == Completion::waits ? cudaStreamSynchronize(stream()) : cudaSuccess;
  if (ended.has_moved) pop_context();
  std::uncaught_exceptions() == 0 ? check(status) : ignore(status);
}

int current_gpu() {
  if (const auto reason = why_unavailable()) throw DeviceError(*reason);
  int gpu = 0;
  check(cudaGetDevice(&gpu));
  return gpu;
}

void copy_and_wait(void* to, const void* from, std::int64_t bytes) {
  ++round_trips;
  copy_bytes(to, from, bytes);
  check(cudaStreamSynchronize(stream()));
}

}  // namespace

void check(int status) {
  const auto error = static_cast<cudaError_t>(status);
  if (error == cudaSuccess) return;
  ignore(error);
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

int gpu_at(const void* address) {
  if (address == nullptr) return session.number != 0 ? session.gpu : current_gpu();
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address));
  // A null `devicePointer` would not do: it says only that the current GPU cannot read the address.
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw InvalidArgument("an array is said to be on the GPU, but lies in the host's memory");
  }
  return attributes.device;
}

void use_gpu(std::optional<int> gpu) {
  if (session.number != 0) {
    if (gpu.value_or(session.gpu) == session.gpu) return;
    throw InvalidArgument("the operands are on GPUs ", session.gpu, " and ", *gpu,
                          "; move them to one with to_device");
  }
  const int callers = current_gpu();
  const bool moves = gpu.value_or(callers) != callers;
  if (moves) {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    if (*gpu < 0 || *gpu >= count)
      throw InvalidArgument("there is no GPU ", *gpu, " among ", count);
    push_context(*gpu);
  }
  static std::atomic<std::uint64_t> sessions = 0;
  session = {++sessions, gpu.value_or(callers), moves};
  Operation::end_with(end_session);
}

void follow_stream(void* other, int gpu) {
  const Call call(gpu);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const std::shared_ptr<void> destroys(event, [=](void*) { ignore(cudaEventDestroy(event)); });
  check(cudaEventRecord(event, static_cast<cudaStream_t>(other)));
  check(cudaStreamWaitEvent(stream(), event));
}

Array allocate(Dtype dtype, const Natural& size) {
  const Natural wanted = std::max<Natural>(size, 1) * itemsize(dtype);
  const std::size_t bytes = wanted.low_word();
  GpuMemory& memory = GpuMemory::of(session.gpu);
  void* address = wanted.bit_width() > 48 ? nullptr : memory.take(bytes, stream());
  if (address == nullptr) {
    throw OutOfMemory("an array of ", size, " ", dtype, " elements needs ", wanted,
                      " bytes, which the GPU does not have free");
  }
  // An array that is freed within the operation that made it was only used by that operation's
  // stream, so it need not be retired.
  const auto release = [&memory, bytes, maker = session.number](void* held) {
    maker == session.number ? memory.free(held, bytes, stream()) : memory.retire(held, bytes);
  };
  return {dtype, std::shared_ptr<void>(address, release),
          static_cast<std::int64_t>(size.low_word()), Device::cuda};
}

void clear(ArrayView array) {
  const std::int64_t bytes = array.size() * itemsize(array.dtype());
  if (bytes > 0) check(cudaMemsetAsync(address_as<void>(array), 0, bytes, stream()));
}

void copy_bytes(void* to, const void* from, std::int64_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()));
}

void copy_from_host(void* to, const void* from, std::int64_t bytes) {
  copy_and_wait(to, from, bytes);
}

void copy_to_host(void* to, const void* from, std::int64_t bytes) {
  if (bytes > PinnedPage::size) return copy_and_wait(to, from, bytes);
  const PinnedPage page;
  copy_and_wait(page.address(), from, bytes);
  std::memcpy(to, page.address(), bytes);
}

}  // namespace fibril::cuda
