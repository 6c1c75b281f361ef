// GPUs, their memory and the current stream. runtime.cpp implements this with CUDA's runtime, and
// the tests with the host's memory.
#pragma once

#include <fibril/array.h>

#include <cstdint>

#include "core/buffer.h"
#include "core/natural.h"
#include "cuda/backend.h"

namespace fibril::cuda {

/// Puts the operation on a GPU until it ends: by default the one that it is on already, or else the
/// thread's current one. Throws if it is on another.
void use_gpu(std::optional<int> gpu = {});

/// Each function of the back end starts with one of these, for the arrays that it is given.
class Call : Operation {
 public:
  template <class... Operands>
  explicit Call(const Operands&... operands) {
    (use(operands), ...);
    use_gpu();
  }

 private:
  static void use(std::optional<int> gpu) {
    if (gpu) use_gpu(gpu);
  }
  static void use(const Tensor& tensor) { use(tensor.storage().values()); }
  static void use(MutableArrayView array) { use(read_only(array)); }
  static void use(const Array& array) { use(ArrayView(array)); }
  static void use(ArrayView array) {
    require_same_device(array.device(), Device::cuda);
    if (array.address() != nullptr) use_gpu(gpu_at(array.address()));
  }

  template <class Item>
  static void use(std::span<const Item> items) {
    for (const Item& item : items) use(item);
  }
};

/// Not initialised. It may be used in the order of the current stream.
Array allocate(Dtype dtype, const Natural& size);

/// For an array that is still being written, or is only read.
template <class T>
T* address_as(ArrayView array) {
  return static_cast<T*>(const_cast<void*>(array.address()));
}

void clear(ArrayView array);

/// Queues a copy within the GPU.
void copy_bytes(void* to, const void* from, std::int64_t bytes);

/// Each is a round trip: it waits for the current stream.
void copy_to_host(void* to, const void* from, std::int64_t bytes);
void copy_from_host(void* to, const void* from, std::int64_t bytes);

/// How many this thread has made. A wait at the end of an operation is not one.
inline thread_local std::int64_t round_trips = 0;

/// Throws for a cudaError_t that is not success.
void check(int status);

}  // namespace fibril::cuda
