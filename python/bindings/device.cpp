// Arrays on a GPU, which come and go by DLPack or by their address.

#include "bindings.h"
#include "core/buffer.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "cuda/backend.h"
#include "numpy.h"

namespace fibril::python {
namespace {

void* pointer_at(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Another library's array. Its strides count elements.
struct DeviceCells {
  /// The package works out these numbers, in elements, from the shape and the strides.
  View view(std::int64_t first, std::int64_t size, std::int64_t stride) const {
    const std::uintptr_t start = address + (first * itemsize(dtype));
    if (start % std::min(itemsize(dtype), 8) != 0) {
      throw InvalidArgument("an array on the GPU must be aligned; copy it first");
    }
    return {{dtype, size == 0 ? nullptr : pointer_at(start), size, stride, Device::cuda}, owner};
  }

  std::uintptr_t address;
  Dtype dtype;
  Shape shape;
  Shape strides;
  bool is_writable;
  std::shared_ptr<const void> owner;
};

template <class Foreign>
DeviceCells cells_of(const Foreign& array, bool is_writable) {
  const std::optional<Dtype> dtype = dtype_of_dlpack(array.dtype());
  if (!dtype) throw nb::type_error("a tensor cannot hold this array's dtype");
  return {reinterpret_cast<std::uintptr_t>(array.data()),
          *dtype,
          {array.shape_ptr(), array.shape_ptr() + array.ndim()},
          {array.stride_ptr(), array.stride_ptr() + array.ndim()},
          is_writable,
          std::make_shared<Foreign>(array)};
}

DeviceCells cells_of_capsule(nb::handle capsule) {
  if (nb::ndarray<> array; nb::try_cast(capsule, array, false)) return cells_of(array, true);
  return cells_of(nb::cast<nb::ndarray<nb::ro>>(capsule, false), false);
}

/// An object with `__dlpack__`, which gives each consumer the version that it asks for.
template <class... Access>
nb::any exporter_of(const Array& array, const std::vector<std::size_t>& shape) {
  const nb::capsule owner(new Array(array),
                          [](void* held) noexcept { delete static_cast<Array*>(held); });
  return anything(nb::cast(nb::ndarray<nb::array_api, Access...>(
      writable(array).address(), shape.size(), shape.data(), owner, nullptr,
      dlpack_dtype(array.dtype()), nb::device::cuda::value, cuda::gpu_at(array.address()))));
}

/// Between `enter` and `exit`, this thread's operations only queue their work in a stream.
void bind_streams(nb::module_& module) {
  using Scope = std::optional<StreamScope>;
  struct QueuedStream {
    std::uintptr_t stream;
    std::shared_ptr<Scope> scope = std::make_shared<Scope>();
  };
  nb::class_<QueuedStream>(module, "QueuedStream")
      .def(nb::init<std::uintptr_t>())
      .def("__enter__",
           [](QueuedStream& self) {
             self.scope->emplace(pointer_at(self.stream), Completion::queues);
           })
      .def(
          "__exit__", [](QueuedStream& self, const nb::args& /*error*/) { self.scope->reset(); },
          nb::sig("def __exit__(self, *error: object) -> None"));
  module.def("current_stream",
             [] { return reinterpret_cast<std::uintptr_t>(cuda::current_stream); });
  module.def(
      "follow_stream",
      [](std::uintptr_t stream, std::uintptr_t address) {
        cuda::follow_stream(pointer_at(stream), cuda::gpu_at(pointer_at(address)));
      },
      Unlocked());
}

}  // namespace

void bind_device(nb::module_& module) {
  nb::enum_<Device>(module, "Device").value("cpu", Device::cpu).value("cuda", Device::cuda);
  module.def("devices", &devices);
  module.def("to_device", &to_device, Unlocked());
  module.def("to_gpu", &to_gpu, Unlocked());
  module.def("gpu_at", [](std::uintptr_t address) { return cuda::gpu_at(pointer_at(address)); });
  nb::class_<DeviceCells>(module, "DeviceCells")
      .def_static("of_capsule", &cells_of_capsule)
      .def_static("at_address",
                  [](std::uintptr_t address, Dtype dtype, const Shape& shape, const Shape& strides,
                     bool is_writable, const nb::object& owner) {
                    return DeviceCells{address, dtype,       shape,
                                       strides, is_writable, share_without_gil(owner)};
                  })
      .def_ro("shape", &DeviceCells::shape)
      .def_ro("strides", &DeviceCells::strides)
      .def_ro("is_writable", &DeviceCells::is_writable)
      .def("view", &DeviceCells::view);
  module.def("exporter_of",
             [](const Array& array, const std::vector<std::size_t>& shape, bool is_writable) {
               return is_writable ? exporter_of<>(array, shape) : exporter_of<nb::ro>(array, shape);
             });
  module.def(
      "to_dense_on_device",
      [](const Tensor& tensor, const View& out) { to_dense(tensor, writable(out.array())); },
      Unlocked());
  bind_streams(module);
}

}  // namespace fibril::python
