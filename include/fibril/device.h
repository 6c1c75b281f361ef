// Tensors on a GPU. docs/gpu.md lists what runs there. Everything else throws, and never copies.
#pragma once

#include <fibril/tensor.h>

#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// The CPU, and CUDA if this build and this machine can use it.
std::vector<Device> devices();

/// Copies the arrays as they are. `Device::cuda` is the thread's current GPU, unless the tensor is
/// on one already. Throws std::runtime_error, with the reason, if there is none.
Tensor to_device(const Tensor& tensor, Device device);

/// The same for the GPU that has this number in CUDA. Operations run where their operands are.
Tensor to_gpu(const Tensor& tensor, int gpu);

/// Throws std::invalid_argument for a tensor on the CPU.
int gpu_of(const Tensor& tensor);

enum class Completion : std::uint8_t {
  /// An operation returns when it is done, so its result may be used on any stream.
  waits,
  /// It returns once its work is queued, and waits only to learn a size or to check its input.
  /// Other streams must wait for this one before they read a result, or change an operand.
  queues,
};

/// While it lives, this thread's work and allocations on the GPU go to a stream, which is otherwise
/// the default one. An operation reads its inputs in that stream's order.
class StreamScope {
 public:
  /// Takes a cudaStream_t of the operands' GPU.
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
