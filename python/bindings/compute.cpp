// Element-wise operations, reductions and products.

#include <nanobind/stl/function.h>
#include <nanobind/stl/variant.h>

#include "bindings.h"
#include "core/errors.h"
#include "core/tensor.h"
#include "ops/apply.h"
#include "ops/fill.h"

namespace fibril::python {
namespace {

using MaybeAxes = const std::optional<Axes>&;
using MaybeDtype = std::optional<Dtype>;
using ViewFunction = std::function<View(const std::vector<Array>&)>;

void bind_elementwise(nb::module_& module) {
  nb::class_<DenseArray>(module, "DenseArray").def(nb::init<Tensor, Shape>());
  module.def(
      "apply",
      [](std::string_view name, const ViewFunction& function,
         const std::vector<Argument>& arguments, const std::optional<Argument>& where) {
        const auto on_arrays = [&](const std::vector<Array>& values) {
          return function(values).array();
        };
        bool makes_nan = false;
        const ApplyOptions options{where ? &*where : nullptr, &makes_nan};
        const Tensor result =
            as_operation(name, [&] { return apply_function(on_arrays, arguments, options); });
        return std::pair(result, makes_nan);
      },
      "name"_a, "function"_a, "arguments"_a, "where"_a.none(), Unlocked());
  module.def(
      "choose",
      [](const Argument& condition, const Argument& x, const Argument& y, Dtype dtype) {
        return as_operation("where", [&] { return choose(condition, x, y, dtype); });
      },
      Unlocked());
}

/// The core's own functions, under NumPy's names. A GPU cannot call back into NumPy.
void bind_built_in(nb::module_& module) {
  using enum Unary;
  nb::enum_<Unary>(module, "Unary")
      .value("negative", negative)
      .value("absolute", abs)
      .value("sqrt", sqrt)
      .value("exp", exp)
      .value("log", log)
      .value("expm1", expm1)
      .value("log1p", log1p)
      .value("sin", sin)
      .value("cos", cos)
      .value("tanh", tanh);
  using enum Binary;
  nb::enum_<Binary>(module, "Binary")
      .value("add", add)
      .value("subtract", subtract)
      .value("multiply", multiply)
      .value("divide", divide)
      .value("minimum", minimum)
      .value("maximum", maximum)
      .value("equal", equal)
      .value("not_equal", not_equal)
      .value("less", less)
      .value("less_equal", less_equal);
  module.def("number_beside", &number_beside);
  module.def(
      "apply_unary",
      [](std::string_view name, Unary function, const Tensor& tensor) {
        return as_operation(name, [&] { return apply_function(function, tensor); });
      },
      Unlocked());
  module.def(
      "apply_binary",
      [](std::string_view name, Binary function, const Argument& a, const Argument& b) {
        return as_operation(name, [&] { return apply_function(function, a, b); });
      },
      Unlocked());
}

void bind_reductions(nb::module_& module) {
  for (const auto& [name, function] : {std::pair{"any", &any},
                                       {"all", &all},
                                       {"count_nonzero", &count_nonzero},
                                       {"norm", &norm}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, MaybeAxes axes, bool keepdims) {
          return call(tensor, {axes, keepdims});
        },
        "tensor"_a, "axes"_a.none(), "keepdims"_a, Unlocked());
  }
  for (const auto& [name, function] :
       {std::pair{"sum", &sum}, {"prod", &prod}, {"min", &min}, {"max", &max}, {"mean", &mean}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, MaybeAxes axes, bool keepdims, MaybeDtype dtype,
                          bool skip_nan) {
          return call(tensor, {axes, keepdims, dtype, skip_nan});
        },
        "tensor"_a, "axes"_a.none(), "keepdims"_a, "dtype"_a.none(), "skip_nan"_a, Unlocked());
  }
  for (const auto& [name, function] : {std::pair{"var", &var}, {"std", &stddev}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, MaybeAxes axes, bool keepdims, MaybeDtype dtype,
                          bool skip_nan, double ddof) {
          return call(tensor, {axes, keepdims, dtype, skip_nan, ddof});
        },
        "tensor"_a, "axes"_a.none(), "keepdims"_a, "dtype"_a.none(), "skip_nan"_a, "ddof"_a,
        Unlocked());
  }
  for (const auto& [name, function] : {std::pair{"argmin", &argmin}, {"argmax", &argmax}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, std::optional<int> axis, bool keepdims) {
          return call(tensor, {axis, keepdims});
        },
        "tensor"_a, "axis"_a.none(), "keepdims"_a, Unlocked());
  }
}

void bind_products(nb::module_& module) {
  using MaybeFormat = const std::optional<Format>&;
  using MaybeMask = const std::optional<Tensor>&;
  module.def(
      "einsum",
      [](std::string_view subscripts, const std::vector<Tensor>& operands, MaybeFormat format,
         MaybeMask mask, Precision precision, const std::vector<std::vector<int>>& path) {
        return einsum(subscripts, operands,
                      {.format = format, .precision = precision, .mask = mask, .path = path});
      },
      "subscripts"_a, "operands"_a, "format"_a.none(), "mask"_a.none(), "precision"_a,
      "path"_a = std::vector<std::vector<int>>(), Unlocked());
  module.def(
      "matmul",
      [](const Tensor& a, const Tensor& b, MaybeFormat format, MaybeMask mask,
         Precision precision) {
        return matmul(a, b, {.format = format, .precision = precision, .mask = mask});
      },
      "a"_a, "b"_a, "format"_a.none(), "mask"_a.none(), "precision"_a, Unlocked());
  module.def(
      "tensordot",
      [](const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
         MaybeFormat format) { return tensordot(a, b, a_axes, b_axes, {format}); },
      "a"_a, "b"_a, "a_axes"_a, "b_axes"_a, "format"_a.none(), Unlocked());
}

/// A dense operand that shares the caller's contiguous cells. Results never share them in turn.
Tensor borrow_dense(const View& cells, const Shape& shape, Order order) {
  return dense_tensor(cells.array(), shape, zero_of(cells.elements.dtype()), order);
}

}  // namespace

void bind_compute(nb::module_& module) {
  module.def("borrow_dense", &borrow_dense);
  module.def("softmax", &softmax, "tensor"_a, "axis"_a, Unlocked());
  bind_elementwise(module);
  bind_built_in(module);
  bind_reductions(module);
  bind_products(module);
}

}  // namespace fibril::python
