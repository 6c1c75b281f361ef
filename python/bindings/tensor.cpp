// Looking at a tensor.

#include "bindings.h"

namespace fibril::python {

void bind_tensor(nb::module_& module) {
  using Cells = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

  nb::class_<Tensor>(module, "Tensor")
      .def_prop_ro("shape", &Tensor::shape)
      .def_prop_ro("ndim", &Tensor::ndim)
      .def_prop_ro("dtype", &Tensor::dtype)
      .def_prop_ro("format", &Tensor::format, nb::rv_policy::copy)
      .def_prop_ro("fill_value", &Tensor::fill_value, nb::rv_policy::copy)
      .def_prop_ro("device", &Tensor::device)
      .def_prop_ro("nnz", &Tensor::nnz)
      .def_prop_ro("nbytes", &Tensor::nbytes)
      .def("coords", &Tensor::coords, Unlocked())
      .def("data", &Tensor::data, Unlocked())
      .def("level_sizes", [](const Tensor& self) { return self.storage().level_sizes(); })
      .def("positions",
           [](const Tensor& self, int level) { return self.storage().positions(level); })
      .def("coordinates",
           [](const Tensor& self, int level) { return self.storage().coordinates(level); })
      .def("values", [](const Tensor& self) { return self.storage().values(); });

  module.def("to_dense", nb::overload_cast<const Tensor&>(&to_dense), Unlocked());
  module.def(
      "to_dense_into",
      [](const Tensor& tensor, const Cells& bytes) {
        const auto cells = static_cast<std::int64_t>(bytes.size()) / itemsize(tensor.dtype());
        to_dense(tensor, {tensor.dtype(), bytes.data(), cells});
      },
      "tensor"_a, "bytes"_a.noconvert(), Unlocked());
}

}  // namespace fibril::python
