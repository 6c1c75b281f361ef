// Tensors on a GPU. docs/gpu.md lists what runs there. Everything else throws, and never copies.
#pragma once

#include <fibril/tensor.h>

#include <vector>

namespace fibril {

/// The CPU, and CUDA's device 0 if this build and this machine can use it.
std::vector<Device> devices();

/// Copies the arrays as they are. Throws std::runtime_error, with the reason, if there is no GPU.
Tensor to_device(const Tensor& tensor, Device device);

/// While it lives, this thread's work and allocations on the GPU go to a stream, which is otherwise
/// the default one. An operation reads its inputs in that stream's order, and returns when it is
/// done, so its result may be used on any stream.
class StreamScope {
 public:
  /// Takes a cudaStream_t.
  explicit StreamScope(void* stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  void* outer_;
};

}  // namespace fibril
