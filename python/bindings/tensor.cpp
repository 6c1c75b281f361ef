// The base of `fibril.Tensor`, and looking at a tensor. The subclass has the methods that only
// adapt their arguments.
#include "core/tensor.h"

#include "bindings.h"
#include "core/text.h"
#include "io/fib.h"
#include "numpy.h"

namespace fibril::python {
namespace {

/// Pickles hold a .fib file, in any number of pieces.
void set_state(nb::handle self, const nb::tuple& state) {
  if (!nb::isinstance<Tensor>(self) || nb::inst_ready(self)) {
    throw nb::type_error("only a tensor that is being unpickled takes a state");
  }
  using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  const auto buffers = nb::cast<std::vector<Bytes>>(state);
  std::vector<std::string_view> pieces;
  pieces.reserve(buffers.size());
  for (const Bytes& bytes : buffers) {
    pieces.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  new (nb::inst_ptr<Tensor>(self))
      Tensor(unlocked([&] { return io::from_fib_pieces(pieces, "pickle"); }));
  nb::inst_mark_ready(self);
}

std::string device_name(const Tensor& tensor) {
  if (!is_on_gpu(tensor)) return "cpu";
  return gpu_of(tensor) == 0 ? "cuda" : cat("cuda:", gpu_of(tensor));
}

/// What the package builds a tensor's public attributes from.
void bind_parts(nb::module_& module) {
  module.def("format_of", &Tensor::format, nb::rv_policy::copy);
  module.def("coords_of", &Tensor::coords, Unlocked());
  module.def("data_of", &Tensor::data, Unlocked());
  module.def("level_sizes_of", [](const Tensor& self) { return self.storage().level_sizes(); });
  module.def("positions_of",
             [](const Tensor& self, int level) { return self.storage().positions(level); });
  module.def("coordinates_of",
             [](const Tensor& self, int level) { return self.storage().coordinates(level); });
  module.def("values_of", [](const Tensor& self) { return self.storage().values(); });
}

void bind_densifying(nb::module_& module) {
  using Cells = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  module.def(
      "cells_on_host",
      [](const Tensor& tensor) -> nb::object {
        if (tensor.device() != Device::cpu) return nb::none();
        return to_numpy(unlocked([&] { return to_dense(tensor); }), tensor.shape(), true);
      },
      nb::sig("def cells_on_host(tensor: Tensor, /) -> numpy.typing.NDArray[typing.Any] | None"));
  module.def("to_dense", nb::overload_cast<const Tensor&>(&to_dense), Unlocked());
  module.def(
      "to_dense_into",
      [](const Tensor& tensor, const Cells& bytes) {
        const auto cells = static_cast<std::int64_t>(bytes.size()) / itemsize(tensor.dtype());
        to_dense(tensor, {tensor.dtype(), bytes.data(), cells});
      },
      "tensor"_a, "bytes"_a.noconvert(), Unlocked());
}

}  // namespace

void bind_tensor(nb::module_& module) {
  TensorClass tensor(module, "TensorBase", nb::is_weak_referenceable());
  tensor_class = tensor;
  module.def("set_tensor_class",
             [](nb::type_object subclass) { tensor_class = subclass.release(); });
  tensor
      .def(
          "__init__",
          [](nb::handle /*self*/, const nb::args& /*args*/, const nb::kwargs& /*kwargs*/) {
            throw nb::type_error(
                "make a tensor with fibril.from_coords, asarray, assemble or read");
          },
          nb::sig("def __init__(self, *args: object, **kwargs: object) -> None"))
      .def("__setstate__", &set_state)
      .def_prop_ro(
          "shape", [](const Tensor& self) { return tuple_of(self.shape()); },
          "The extent of each axis.")
      .def_prop_ro("ndim", &Tensor::ndim, "The number of axes.")
      .def_prop_ro(
          "dtype", [](const Tensor& self) { return to_numpy(self.dtype()); },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"), "The NumPy dtype of the cells.")
      .def_prop_ro(
          "fill_value", [](const Tensor& self) { return anything(to_numpy(self.fill_value())); },
          "What every unstored cell holds, as a NumPy scalar.")
      .def_prop_ro("device", &device_name, "Where it is: 'cpu', 'cuda', 'cuda:1' and so on.")
      .def_prop_ro("nnz", &Tensor::nnz,
                   "Stored entries, counting stored zeros and the padding inside the shape.")
      .def_prop_ro(
          "nbytes", &Tensor::nbytes,
          "The bytes of the storage's arrays, and of a cached table of rows if there is one.")
      .def_prop_ro(
          "T", [](const Tensor& self) { return transpose(self); },
          "A view with the axes reversed.");
  bind_operators(module, tensor);
  bind_keys(module, tensor);
  bind_parts(module);
  bind_densifying(module);
}

}  // namespace fibril::python
