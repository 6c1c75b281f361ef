#include <fibril/device.h>

#include <functional>
#include <utility>

#include "core/errors.h"
#include "cuda/backend.h"

namespace fibril {
namespace {

Tensor with_each_array(const Tensor& tensor, const std::function<Array(const Array&)>& copy) {
  Arrays arrays{TensorState::of(tensor).levels(), copy(tensor.storage().values())};
  for (auto& [positions, coordinates] : arrays.levels) {
    if (positions) positions = copy(positions);
    if (coordinates) coordinates = copy(coordinates);
  }
  return TensorState::make(layout_of(tensor), std::move(arrays), tensor.fill_value(), tensor.nnz());
}

Tensor upload(const Tensor& tensor, std::optional<int> gpu) {
  if (const int bits = tensor.format().widths().coordinates; bits > 0 && bits < 8) {
    throw InvalidArgument("the GPU does not read coordinates of ", bits,
                          " bits; use asformat to pin crdWidth = 8, or nothing");
  }
  return with_each_array(tensor, [=](const Array& array) { return cuda::upload(array, gpu); });
}

}  // namespace

std::vector<Device> devices() {
  if (cuda::why_unavailable()) return {Device::cpu};
  return {Device::cpu, Device::cuda};
}

int gpu_of(const Tensor& tensor) {
  return as_operation("gpu_of", [&] {
    if (!is_on_gpu(tensor)) throw InvalidArgument("the tensor is on the CPU");
    return cuda::gpu_at(tensor.storage().values().address());
  });
}

Tensor to_device(const Tensor& tensor, Device device) {
  return as_operation("to_device", [&] {
    if (tensor.device() == device) return tensor;
    return device == Device::cpu ? with_each_array(tensor, cuda::download) : upload(tensor, {});
  });
}

Tensor to_gpu(const Tensor& tensor, int gpu) {
  return as_operation("to_device", [&] {
    if (!is_on_gpu(tensor)) return upload(tensor, gpu);
    if (gpu_of(tensor) == gpu) return tensor;
    throw InvalidArgument("the tensor is on GPU ", gpu_of(tensor), ", and reaches GPU ", gpu,
                          " only by way of the CPU; move it there first");
  });
}

StreamScope::StreamScope(void* stream, Completion completion)
    : outer_stream_(std::exchange(cuda::current_stream, stream)),
      outer_completion_(std::exchange(cuda::current_completion, completion)) {}

StreamScope::~StreamScope() {
  cuda::current_stream = outer_stream_;
  cuda::current_completion = outer_completion_;
}

}  // namespace fibril
