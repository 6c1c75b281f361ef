#include <fibril/device.h>

#include <utility>

#include "backend/cuda/backend.h"
#include "core/errors.h"

namespace fibril {

std::vector<Device> devices() {
  if (cuda::why_unavailable()) return {Device::cpu};
  return {Device::cpu, Device::cuda};
}

Tensor to_device(const Tensor& tensor, Device device) {
  return as_operation("to_device", [&] {
    if (tensor.device() == device) return tensor;
    if (const int bits = tensor.format().widths().coordinates; bits > 0 && bits < 8) {
      throw InvalidArgument("the GPU does not read coordinates of ", bits,
                            " bits; use asformat to pin crdWidth = 8, or nothing");
    }
    Arrays arrays{TensorState::of(tensor).levels(),
                  cuda::copy_to(device, tensor.storage().values())};
    for (auto& [positions, coordinates] : arrays.levels) {
      if (positions) positions = cuda::copy_to(device, positions);
      if (coordinates) coordinates = cuda::copy_to(device, coordinates);
    }
    return TensorState::make(layout_of(tensor), std::move(arrays), tensor.fill_value(),
                             tensor.nnz());
  });
}

StreamScope::StreamScope(void* stream) : outer_(std::exchange(cuda::current_stream, stream)) {}
StreamScope::~StreamScope() { cuda::current_stream = outer_; }

}  // namespace fibril
