// A GPU made of the host's memory, for running the kernels without one.
#include <cstring>

#include "core/buffer.h"
#include "cuda/runtime.h"

namespace fibril::cuda {

std::optional<std::string> why_unavailable() { return std::nullopt; }
int gpu_at(const void* /*address*/) { return 0; }
void use_gpu(std::optional<int> /*gpu*/) {}
void follow_stream(void* /*stream*/, int /*gpu*/) {}

/// Holds rubbish, as a GPU's recycled memory does.
Array allocate(Dtype dtype, const Natural& size) {
  require_memory(size * itemsize(dtype), "an array on the device");
  const auto buffer = std::make_shared<Buffer>(dtype, static_cast<std::int64_t>(size.low_word()));
  std::memset(buffer->at(0), 0xA5, buffer->nbytes());
  return {dtype, {buffer, buffer->at(0)}, buffer->size(), Device::cuda};
}

void clear(ArrayView array) {
  std::memset(address_as<void>(array), 0, array.size() * itemsize(array.dtype()));
}

void copy_bytes(void* to, const void* from, std::int64_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

void copy_to_host(void* to, const void* from, std::int64_t bytes) {
  ++round_trips;
  copy_bytes(to, from, bytes);
}

void copy_from_host(void* to, const void* from, std::int64_t bytes) {
  copy_to_host(to, from, bytes);
}

}  // namespace fibril::cuda
