// The back end's use of CUDA's runtime, which no GPU would show going wrong every time. It is
// linked with a stand-in that has two GPUs, and that writes down what is asked of it.
#include "cuda/runtime.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <iostream>
#include <mutex>
#include <thread>
#include <utility>

#include "platform/libraries.h"

namespace {

constexpr std::size_t capacity = 32 << 20;  // So 1 MiB may be set aside.

std::mutex mutex;
std::condition_variable noted;
std::string calls;
std::thread::id last_to_wait_for_gpu;
thread_local int current_gpu = 0;
thread_local int gpu_before_push = 0;
bool is_full = false;
std::uint64_t release_threshold = 0;

template <class... Parts>
cudaError_t note(const Parts&... parts) {
  const std::scoped_lock lock(mutex);
  calls += fibril::cat(parts..., "; ");
  noted.notify_all();
  return cudaSuccess;
}

std::uintptr_t number_of(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

template <class Handle = void*>
Handle handle_of(std::uintptr_t number) {
  return reinterpret_cast<Handle>(number);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
cudaError_t answer(T* to, T value) {
  *to = value;
  return cudaSuccess;
}

}  // namespace

// A pool's handle, and every address from it, is 100 plus the number of its GPU.
extern "C" {
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorName(cudaError_t) { return "error"; }
const char* cudaGetErrorString(cudaError_t) { return "error"; }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 2); }
cudaError_t cudaGetDevice(int* gpu) { return answer(gpu, current_gpu); }
cudaError_t cudaSetDevice(int gpu) { return note("use ", current_gpu = gpu); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return answer(free, *total = capacity); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void* value) {
  return answer(&release_threshold, *static_cast<std::uint64_t*>(value));
}
cudaError_t cudaHostAlloc(void**, size_t, unsigned) { return cudaErrorMemoryAllocation; }
cudaError_t cudaMemsetAsync(void*, int, size_t, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaMemcpyAsync(void*, const void*, size_t, cudaMemcpyKind, cudaStream_t) {
  return cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return note("wait for ", number_of(stream));
}
cudaError_t cudaFreeAsync(void*, cudaStream_t stream) {
  return note("free in ", number_of(stream));
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t*, unsigned) { return cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t stream) {
  return note("mark ", number_of(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t, unsigned) {
  return note(number_of(stream), " follows");
}

cudaError_t cudaDeviceSynchronize() {
  last_to_wait_for_gpu = std::this_thread::get_id();
  is_full = false;
  return note("wait for GPU ", current_gpu);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return answer(pool, handle_of<cudaMemPool_t>(100 + properties->location.id));
}

cudaError_t cudaMallocFromPoolAsync(void** address, size_t, cudaMemPool_t pool, cudaStream_t) {
  return is_full ? cudaErrorMemoryAllocation : answer<void*>(address, pool);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  if (number_of(address) >= 102) return answer(&attributes->type, cudaMemoryTypeUnregistered);
  attributes->device = static_cast<int>(number_of(address) - 100);
  // Neither GPU can read the other's memory.
  if (attributes->device == current_gpu) attributes->devicePointer = const_cast<void*>(address);
  return answer(&attributes->type, cudaMemoryTypeDevice);
}
}

namespace fibril {

// A context's handle is 200 plus the number of its GPU.
void* platform::cuda_driver_function(const char* name) {
  const auto address = [](auto function) { return reinterpret_cast<void*>(+function); };
  const std::string_view wanted = name;
  if (wanted == "cuDeviceGet")
    return address([](CUdevice* device, int gpu) { return answer(device, gpu); });
  if (wanted == "cuDevicePrimaryCtxRetain") {
    return address([](CUcontext* context, CUdevice gpu) {
      return answer(context, handle_of<CUcontext>(200 + gpu));
    });
  }
  if (wanted == "cuCtxPushCurrent_v2") {
    return address([](CUcontext context) {
      gpu_before_push = std::exchange(current_gpu, static_cast<int>(number_of(context) - 200));
      return note("push ", current_gpu);
    });
  }
  if (wanted != "cuCtxPopCurrent_v2") return nullptr;
  return address([](CUcontext*) {
    current_gpu = gpu_before_push;
    return note("pop");
  });
}

void refuse_mixed_devices() { throw InvalidArgument("mixed devices"); }

namespace {

int failures = 0;

/// Another thread may still be making the calls.
void expect(std::string_view name, std::string_view wanted) {
  std::unique_lock lock(mutex);
  noted.wait_for(lock, std::chrono::seconds(20), [&] { return calls.size() >= wanted.size(); });
  if (calls != wanted) {
    std::cout << "FAILED: " << name << "\n  wanted: " << wanted << "\n  found:  " << calls << '\n';
    ++failures;
  }
  calls.clear();
}

Array result_on(std::optional<int> gpu, std::int64_t bytes = 8) {
  const cuda::Call call(gpu);
  return cuda::allocate(Dtype::uint8, bytes);
}

template <class Call>
void note_refusal(Call call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    note(std::string_view(error.what()).substr(0, 32));
  }
}

void check_streams() {
  cuda::current_stream = handle_of(7);
  as_operation("two steps", [] {
    result_on(0);
    result_on(0);
  });
  expect("temporaries are freed in the stream, which is waited for once",
         "free in 7; free in 7; wait for 7; ");

  cuda::current_completion = Completion::queues;
  cuda::follow_stream(handle_of(9), 0);
  expect("an operation that only queues never waits", "mark 9; 7 follows; ");

  result_on(0);
  as_operation("a later one", [held = std::make_shared<Array>(result_on(0))] {
    const cuda::Call call(*held);
    *held = {};
  });
  expect("a result is not freed in any stream when it is dropped", "");

  // Stream 2 is the calling thread's own.
  is_full = true;
  Array large = result_on(0, 2 << 20);
  expect("without room, what was set aside is freed once the GPU is idle",
         "wait for GPU 0; free in 2; free in 2; wait for 2; ");

  large = {};
  expect("so it is when there is much of it", "use 0; wait for GPU 0; free in 2; wait for 2; ");
  note(last_to_wait_for_gpu == std::this_thread::get_id() ? "here" : "elsewhere");
  expect("but not by the thread that drops it", "elsewhere; ");
  cuda::current_completion = Completion::waits;
}

void check_pool() {
  const auto note_threshold = [] { note(release_threshold >> 20, " MiB"); };
  as_operation("a large one", [&] {
    {
      const Array scratch = result_on(0, 20 << 20);
      note_threshold();
    }
    note_threshold();
  });
  expect("the pool may keep a quarter of the GPU beyond what is in use",
         "28 MiB; free in 7; 8 MiB; wait for 7; ");
}

void check_gpus() {
  cuda::current_stream = nullptr;
  const Array second = result_on(1);
  note("on ", cuda::gpu_at(second.address()));
  expect("the caller's GPU is put back, and never selected", "push 1; wait for 0; pop; on 1; ");

  const Array first = result_on({});
  note_refusal([&] { const cuda::Call call(second, first); });
  expect("operands on two GPUs are refused",
         "wait for 0; push 1; wait for 0; pop; the operands are on GPUs 1 and 0; ");

  note_refusal([] { result_on(2); });
  note_refusal([] { cuda::gpu_at(&failures); });
  expect("so are a GPU that is not there, and the host's memory",
         "there is no GPU 2 among 2; an array is said to be on the GP; ");
}

}  // namespace
}  // namespace fibril

int main() {  // NOLINT(bugprone-exception-escape)
  fibril::check_streams();
  fibril::check_pool();
  fibril::check_gpus();
  return fibril::failures;
}
