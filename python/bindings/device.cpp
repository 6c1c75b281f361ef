// Arrays on a GPU, which come and go as DLPack capsules.

#include "backend/cuda/backend.h"
#include "bindings.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "numpy.h"

namespace fibril::python {
namespace {

using Foreign = nb::ndarray<nb::ro>;

/// Another library's array.
struct DeviceCells {
  explicit DeviceCells(const Foreign& given) : array(std::make_shared<Foreign>(given)) {
    const std::optional<Dtype> known = dtype_of_dlpack(given.dtype());
    if (!known) throw nb::type_error("a tensor cannot hold this array's dtype");
    dtype = *known;
  }

  Shape shape() const { return {array->shape_ptr(), array->shape_ptr() + array->ndim()}; }
  Shape strides() const { return {array->stride_ptr(), array->stride_ptr() + array->ndim()}; }

  /// The package works out these numbers, in elements, from the shape and the strides.
  View view(std::int64_t first, std::int64_t size, std::int64_t stride) const {
    const auto* address = static_cast<const std::byte*>(array->data()) + (first * itemsize(dtype));
    if (reinterpret_cast<std::uintptr_t>(address) % std::min(itemsize(dtype), 8) != 0) {
      throw InvalidArgument("an array on the GPU must be aligned; copy it first");
    }
    return {{dtype, address, size, stride, Device::cuda}, array};
  }

  std::shared_ptr<Foreign> array;
  Dtype dtype{};
};

/// The consumer may still have work queued on the array when it lets go, so that is waited for.
nb::ndarray<> to_capsule(const Array& array, const std::vector<std::size_t>& shape) {
  const nb::capsule owner(new Array(array), [](void* held) noexcept {
    cuda::wait_for_device();
    delete static_cast<Array*>(held);
  });
  return {const_cast<void*>(array.address()),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dlpack_dtype(array.dtype()),
          nb::device::cuda::value,
          0};
}

}  // namespace

void bind_device(nb::module_& module) {
  nb::enum_<Device>(module, "Device").value("cpu", Device::cpu).value("cuda", Device::cuda);
  module.def("devices", &devices);
  module.def("to_device", &to_device, Unlocked());
  nb::class_<DeviceCells>(module, "DeviceCells")
      .def(nb::init<Foreign>(), "capsule"_a.noconvert())
      .def_prop_ro("shape", &DeviceCells::shape)
      .def_prop_ro("strides", &DeviceCells::strides)
      .def("view", &DeviceCells::view);
  module.def("to_capsule", &to_capsule);
  module.def(
      "to_dense_on_device",
      [](const Tensor& tensor, const View& view) {
        const ArrayView out = view;
        to_dense(tensor, {out.dtype(), const_cast<void*>(out.address()), out.size(), out.device()});
      },
      Unlocked());
}

}  // namespace fibril::python
