// GPUs, their memory and the current stream. runtime.cpp implements this with CUDA's runtime, and
// the tests with the host's memory.
#pragma once

#include <fibril/array.h>

#include <cstdint>

#include "core/buffer.h"
#include "core/natural.h"
#include "cuda/backend.h"

namespace fibril::cuda {

/// Binds the current operation to a GPU until the operation ends. The default is the GPU that it is
/// already bound to, or else the thread's current GPU. Throws if it is bound to another GPU.
void use_gpu(std::optional<int> gpu = {});

/// Each function of the back end starts by constructing a `Call` from its operands. This checks
/// that they are all on one GPU, and binds the operation to that GPU.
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

/// An uninitialised array, which work on the current stream may use at once.
Array allocate(Dtype dtype, const Natural& size);

/// A mutable pointer to an array's elements. Write through it only while the array is being built.
template <class T>
T* address_as(ArrayView array) {
  return static_cast<T*>(const_cast<void*>(array.address()));
}

void clear(ArrayView array);

/// Queues a copy within the GPU.
void copy_bytes(void* to, const void* from, std::int64_t bytes);

/// Each of these copies is a round trip: it waits for the current stream.
void copy_to_host(void* to, const void* from, std::int64_t bytes);
void copy_from_host(void* to, const void* from, std::int64_t bytes);

/// The number of round trips that this thread has made, not counting the wait at the end of an
/// operation.
inline thread_local std::int64_t round_trips = 0;

/// Throws for a cudaError_t that is not success.
void check(int status);

}  // namespace fibril::cuda
