// Changing the layout.

#include "bindings.h"
#include "core/tensor.h"

namespace fibril::python {

void bind_layout(nb::module_& module) {
  const auto format = "format"_a.none();

  module.def(
      "reshape",
      [](const Tensor& tensor, const Shape& shape, Order order, MaybeFormat format) {
        return reshape(tensor, shape, {order, format});
      },
      "tensor"_a, "shape"_a, "order"_a, format, Unlocked());
  module.def(
      "plan",
      [](const Tensor& tensor, const Shape& shape, Order order, MaybeFormat format) {
        Plan steps = plan(tensor, shape, {order, format});
        return std::pair(steps.sorts, std::move(steps.description));
      },
      "tensor"_a, "shape"_a, "order"_a, format);
  module.def(
      "collapse_shape",
      [](const Tensor& tensor, const AxisGroups& groups, MaybeFormat format) {
        return collapse_shape(tensor, groups, {format});
      },
      "tensor"_a, "groups"_a, format, Unlocked());
  module.def(
      "expand_shape",
      [](const Tensor& tensor, const AxisGroups& groups, const Shape& shape, MaybeFormat format) {
        return expand_shape(tensor, groups, shape, {format});
      },
      "tensor"_a, "groups"_a, "shape"_a, format, Unlocked());
  module.def(
      "transpose",
      [](const Tensor& tensor, const Axes& axes, MaybeFormat format) {
        return transpose(tensor, axes, {format});
      },
      "tensor"_a, "axes"_a, format, Unlocked());
  module.def(
      "unfold",
      [](const Tensor& tensor, int axis, MaybeFormat format) {
        return unfold(tensor, axis, {format});
      },
      "tensor"_a, "axis"_a, format, Unlocked());
  module.def(
      "fold",
      [](const Tensor& matrix, int axis, const Shape& shape, MaybeFormat format) {
        return fold(matrix, axis, shape, {format});
      },
      "matrix"_a, "axis"_a, "shape"_a, format, Unlocked());
  module.def(
      "asformat",
      [](const Tensor& tensor, const Format& format, bool prune) {
        return asformat(tensor, format, {prune});
      },
      Unlocked());
  using WithAxes = Tensor (*)(const Tensor&, const Axes&);
  module.def(
      "squeeze",
      [](const Tensor& tensor, MaybeAxes axes) {
        return axes ? squeeze(tensor, *axes) : squeeze(tensor);
      },
      Unlocked());
  module.def("expand_dims", WithAxes{expand_dims}, Unlocked());
  module.def("swapaxes", &swapaxes);
  module.def("moveaxis", [](const Tensor& tensor, const Axes& from, const Axes& to) {
    return moveaxis(tensor, from, to);
  });
  module.def("is_mapped",
             [](const Tensor& tensor) { return TensorState::of(tensor).mapped != nullptr; });
  module.def("copy", &copy, Unlocked());
  module.def("prune", &prune, Unlocked());
  module.def("with_shape", &with_shape, Unlocked());
  module.def("astype", &astype, Unlocked());
  module.def(
      "with_values",
      [](const Tensor& tensor, const View& values) { return with_values(tensor, values); },
      Unlocked());
  module.def("with_fill", &with_fill, Unlocked());
}

}  // namespace fibril::python
