// Device memory and the current stream. runtime.cpp implements this with CUDA's runtime, and the
// tests with the host's memory.
#pragma once

#include <fibril/array.h>

#include <cstdint>

#include "backend/cuda/backend.h"
#include "core/natural.h"

namespace fibril::cuda {

/// Not initialised. Both it and its release are ordered in the current stream.
Array allocate(Dtype dtype, const Natural& size);

/// For an array that is still being written, or is only read.
template <class T>
T* address_as(ArrayView array) {
  return static_cast<T*>(const_cast<void*>(array.address()));
}

void clear(ArrayView array);

/// Between host and device. The host's side may be used again as soon as it returns.
void copy_bytes(void* to, const void* from, std::int64_t bytes);

/// Throws unless there is a GPU, and it is this thread's current one.
void require_device();

/// Waits for the current stream, and throws if anything in it failed.
void finish();

/// Throws for a cudaError_t that is not success.
void check(int status);

}  // namespace fibril::cuda
