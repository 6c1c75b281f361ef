// Tensors on a GPU. docs/gpu.md lists what runs there. Any other operation throws, and never copies
// a tensor to the CPU.
#pragma once

#include <fibril/tensor.h>

#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// The CPU, and CUDA if this build and this machine can use it.
std::vector<Device> devices();

/// Copies the tensor's arrays, unchanged, to a device. `Device::cuda` means the thread's current
/// GPU, unless the tensor is already on a GPU. Throws std::runtime_error, with the reason, if no
/// GPU is available.
Tensor to_device(const Tensor& tensor, Device device);

/// Copies the tensor to the GPU with this CUDA device number. Operations run on the GPU that holds
/// their operands.
Tensor to_gpu(const Tensor& tensor, int gpu);

/// The CUDA device number of the tensor's GPU. Throws std::invalid_argument for a tensor on the
/// CPU.
int gpu_of(const Tensor& tensor);

enum class Completion : std::uint8_t {
  /// An operation returns when it is done, so its result may be used on any stream.
  waits,
  /// An operation returns once its work is queued, and waits only to learn a size or to check its
  /// input. Other streams must wait for this stream before they read a result or change an operand.
  queues,
};

/// While a `StreamScope` exists, this thread's GPU work and allocations go to the given stream
/// instead of the default stream. An operation reads its inputs in that stream's order.
class StreamScope {
 public:
  /// `stream` is a cudaStream_t that belongs to the operands' GPU.
  explicit StreamScope(void* stream, Completion completion = Completion::waits);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  void* outer_stream_;
  Completion outer_completion_;
};

}  // namespace fibril
#pragma GCC visibility pop
