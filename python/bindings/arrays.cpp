// Dtypes, scalars and arrays, on their way from and to NumPy.

#include <cstdint>
#include <string>

#include "bindings.h"
#include "core/errors.h"
#include "numpy.h"

namespace fibril::python {
namespace {

using Strided = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

void check_width(Dtype dtype, std::size_t bytes) {
  if (std::cmp_not_equal(bytes, itemsize(dtype))) {
    throw InvalidArgument("an element of ", dtype, " does not have ", bytes, " bytes");
  }
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::enum_<Dtype> dtypes(module, "Dtype");
  for (int code = 0; code <= static_cast<int>(Dtype::complex128); ++code) {
    const auto dtype = static_cast<Dtype>(code);
    dtypes.value(std::string(to_string(dtype)).c_str(), dtype);
  }

  nb::class_<Scalar>(module, "Scalar")
      .def(
          "__init__",
          [](Scalar* self, Dtype dtype, const nb::bytes& bytes) {
            check_width(dtype, bytes.size());
            new (self) Scalar(dtype, bytes.data());
          },
          "dtype"_a, "bytes"_a)
      .def_prop_ro("dtype", &Scalar::dtype)
      .def("to_numpy", [](const Scalar& self) { return anything(to_numpy(self)); });

  module.def(
      "plain_view",
      [](nb::handle object) -> std::optional<View> {
        const std::optional<PlainArray> array = PlainArray::of(object);
        if (!array || array->shape().size() != 1) return {};
        return array->view();
      },
      "array"_a.none(), "Nothing if the package has to convert or check the array first.");

  module.def(
      "is_plain_array", [](nb::handle object) { return PlainArray::of(object).has_value(); },
      "array"_a.none());

  nb::class_<View>(module, "View")
      .def(
          "__init__",
          [](View* self, const Strided& array, Dtype dtype) {
            check_width(dtype, array.itemsize());
            const auto size = static_cast<std::int64_t>(array.size());
            new (self) View{{dtype, array.data(), size, array.stride(0)},
                            std::make_shared<Strided>(array)};
          },
          "array"_a.noconvert(), "dtype"_a)
      .def_prop_ro("dtype", [](const View& self) { return self.elements.dtype(); })
      .def_prop_ro("address", [](const View& self) { return number_of(self.elements.address()); })
      .def_prop_ro("size", [](const View& self) { return self.elements.size(); });

  nb::class_<Array>(module, "Array")
      .def("__bool__", [](const Array& self) { return static_cast<bool>(self); })
      .def_prop_ro("dtype", &Array::dtype)
      .def_prop_ro("device", &Array::device)
      .def_prop_ro("address", [](const Array& self) { return number_of(self.address()); })
      .def_prop_ro("size", &Array::size)
      .def(
          "shared",
          [](const Array& self) {
            return anything(to_numpy(self, std::array{self.size()}, false));
          },
          "A read-only NumPy array that keeps this one alive.")
      .def(
          "own",
          [](const Array& self, const Shape& shape) {
            return anything(to_numpy(self, shape, true));
          },
          "A NumPy array that takes over one that nothing else shares.");
}

}  // namespace fibril::python
