// Element-wise operations.
#include <nanobind/stl/function.h>

#include "bindings.h"
#include "core/errors.h"
#include "ops/apply.h"
#include "ops/fill.h"

namespace fibril::python {
namespace {

using ViewFunction = std::function<View(const std::vector<Array>&)>;
using MaybeOperand = const std::optional<Operand>&;

/// Binds the element-wise engine, which calls back a NumPy function on arrays of values.
void bind_engine(nb::module_& module) {
  nb::class_<DenseView>(module, "DenseView").def(nb::init<Tensor, Shape>());
  module.def(
      "apply",
      [](std::string_view name, const ViewFunction& function, const std::vector<Operand>& arguments,
         const std::optional<Operand>& where) {
        const auto on_arrays = [&](const std::vector<Array>& values) {
          return function(values).array();
        };
        bool makes_nan = false;
        const ApplyOptions options{where ? &*where : nullptr, &makes_nan};
        const Tensor result =
            as_operation(name, [&] { return apply_function(on_arrays, arguments, options); });
        return std::pair(result, makes_nan);
      },
      Unlocked());
  module.def(
      "choose",
      [](const Operand& condition, const Operand& x, const Operand& y, Dtype dtype) {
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
      [](std::string_view name, Binary function, const Operand& a, const Operand& b) {
        return as_operation(name, [&] { return apply_function(function, a, b); });
      },
      Unlocked());
}

void bind_cell_functions(nb::module_& module) {
  module.def("real", &real, Unlocked());
  module.def("imag", &imag, Unlocked());
  module.def("conj", &conj, Unlocked());
  module.def("angle", &angle, Unlocked());
  module.def("clip", &clip, Unlocked());
  module.def("round", &round, Unlocked());
  module.def(
      "nan_to_num",
      [](const Tensor& tensor, const Operand& nan, MaybeOperand posinf, MaybeOperand neginf) {
        return nan_to_num(tensor, {nan, posinf, neginf});
      },
      Unlocked());
  module.def(
      "isclose",
      [](const Operand& a, const Operand& b, const Operand& rtol, const Operand& atol,
         bool equal_nan) { return isclose(a, b, {rtol, atol, equal_nan}); },
      Unlocked());
  module.def("array_equal", &array_equal, Unlocked());
  module.def(
      "interp",
      [](const Tensor& x, const View& xp, const View& fp, std::optional<Scalar> left,
         std::optional<Scalar> right,
         std::optional<double> period) { return interp(x, xp, fp, {left, right, period}); },
      Unlocked());
  module.def(
      "diff",
      [](const Tensor& tensor, std::int64_t n, int axis, MaybeTensor prepend, MaybeTensor append) {
        return diff(tensor, {n, axis, prepend, append});
      },
      Unlocked());
  module.def(
      "gradient",
      [](const Tensor& tensor, int axis, double spacing, const std::optional<View>& positions,
         int order) { return gradient(tensor, axis, {spacing, elements_of(positions), order}); },
      Unlocked());
}

/// A dense operand that shares the caller's contiguous cells. Results never share the caller's
/// cells.
Tensor borrow_dense(const View& cells, const Shape& shape, Order order) {
  return dense_tensor(cells.array(), shape, zero_of(cells.elements.dtype()), order);
}

}  // namespace

void bind_elementwise(nb::module_& module) {
  module.def("borrow_dense", &borrow_dense);
  bind_engine(module);
  bind_built_in(module);
  bind_cell_functions(module);
}

}  // namespace fibril::python
