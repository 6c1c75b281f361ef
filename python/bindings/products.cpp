// Products.
#include "bindings.h"

namespace fibril::python {

void bind_products(nb::module_& module) {
  module.def(
      "einsum",
      [](std::string_view subscripts, const std::vector<Tensor>& operands, MaybeFormat format,
         MaybeTensor mask, Precision precision, const std::vector<std::vector<int>>& path) {
        return einsum(subscripts, operands, {format, precision, mask, path});
      },
      "subscripts"_a, "operands"_a, "format"_a, "mask"_a, "precision"_a,
      "path"_a = std::vector<std::vector<int>>(), Unlocked());
  module.def(
      "matmul",
      [](const Tensor& a, const Tensor& b, MaybeFormat format, MaybeTensor mask,
         Precision precision, std::optional<std::int64_t> keep, std::optional<double> threshold) {
        return matmul(a, b, {format, precision, mask, {}, keep, threshold});
      },
      Unlocked());
  module.def(
      "tensordot",
      [](const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
         MaybeFormat format) { return tensordot(a, b, a_axes, b_axes, {format}); },
      Unlocked());
  module.def(
      "multi_dot",
      [](const std::vector<Tensor>& chain, MaybeFormat format) {
        return multi_dot(chain, {format});
      },
      Unlocked());
  module.def("matrix_power", &matrix_power, Unlocked());
  module.def("outer", &outer, Unlocked());
  module.def("kron", &kron, Unlocked());
  module.def("vecdot", &vecdot, Unlocked());
  module.def("vdot", &vdot, Unlocked());
  module.def("cross", &cross, Unlocked());
}

}  // namespace fibril::python
