// A tensor's operators. With tensors, Python's numbers and plain NumPy arrays, each operator is a
// single call into C++. Any other operand goes to the package's `Tensor._operate`.
#include "bindings.h"
#include "core/errors.h"
#include "numpy.h"
#include "ops/apply.h"
#include "ops/contract.h"

namespace fibril::python {
namespace {

struct Operator {
  const char* ufunc;
  Binary function;
  const char* method = nullptr;
  const char* reflected_method = nullptr;
  bool swaps = false;
};

constexpr std::array operators{
    Operator{"add", Binary::add, "__add__", "__radd__"},
    Operator{"subtract", Binary::subtract, "__sub__", "__rsub__"},
    Operator{"multiply", Binary::multiply, "__mul__", "__rmul__"},
    Operator{"divide", Binary::divide, "__truediv__", "__rtruediv__"},
    Operator{"minimum", Binary::minimum},
    Operator{"maximum", Binary::maximum},
    Operator{"equal", Binary::equal, "__eq__"},
    Operator{"not_equal", Binary::not_equal, "__ne__"},
    Operator{"less", Binary::less, "__lt__"},
    Operator{"less_equal", Binary::less_equal, "__le__"},
    Operator{"greater", Binary::less, "__gt__", nullptr, true},
    Operator{"greater_equal", Binary::less_equal, "__ge__", nullptr, true},
};

const Tensor* tensor_in(nb::handle object) {
  return nb::isinstance<Tensor>(object) ? nb::cast<const Tensor*>(object) : nullptr;
}

/// False for booleans, bfloat16 and complex numbers, whose operations are left to NumPy's own
/// rules.
bool is_plain_real(Dtype dtype) {
  return dtype != Dtype::bool_ && dtype != Dtype::bfloat16 && !is_complex(dtype);
}

/// Whether the built-in loop gives NumPy's answer.
bool is_built_in(Binary function, const Operand& operand) {
  const Dtype dtype = dtype_of_operand(operand);
  if (dtype == Dtype::bool_) return function != Binary::subtract;
  if (!is_complex(dtype)) return is_plain_real(dtype);
  return function <= Binary::multiply || function == Binary::equal || function == Binary::not_equal;
}

/// An operand, and whatever keeps it alive.
struct Given {
  Operand argument;
  std::optional<PlainArray> array{};
};

/// One of Python's own numbers, unless it is an integer that int64 cannot hold.
std::optional<Scalar> number_in(nb::handle object) {
  PyObject* number = object.ptr();
  if (PyFloat_CheckExact(number)) return PyFloat_AS_DOUBLE(number);
  if (std::int64_t whole = 0; PyLong_CheckExact(number) && nb::try_cast(object, whole))
    return whole;
  if (PyBool_Check(number)) return number == Py_True;
  if (!PyComplex_CheckExact(number)) return std::nullopt;
  return std::complex(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number));
}

std::optional<Given> given_operand(nb::handle object, const Tensor& beside, Binary function) {
  if (const Tensor* tensor = tensor_in(object)) return Given{*tensor};
  if (const std::optional<Scalar> number = number_in(object)) {
    return Given{number_beside(*number, beside.dtype(), function)};
  }
  const bool is_scalar = is_numpy_scalar(object);
  const auto array =
      PlainArray::of_any_strides(is_scalar ? object.attr("__array__")() : nb::borrow(object));
  if (!array) return std::nullopt;
  if (array->shape().empty()) return Given{Scalar(array->dtype(), array->cells().data())};
  return Given{DenseView{array->tensor()}, array};
}

/// This function and the next two return an invalid object if the Python package has to take over.
nb::object try_operator(const Operator& op, nb::handle left, nb::handle right) {
  const Tensor* tensor = tensor_in(left) != nullptr ? tensor_in(left) : tensor_in(right);
  if (tensor == nullptr || !is_built_in(op.function, *tensor)) return {};
  const auto given = [&](nb::handle operand) {
    return as_operation(op.ufunc, [&] { return given_operand(operand, *tensor, op.function); });
  };
  const auto a = given(op.swaps ? right : left);
  const auto b = given(op.swaps ? left : right);
  if (!a || !b || !is_built_in(op.function, a->argument) ||
      !is_built_in(op.function, b->argument)) {
    return {};
  }
  bool makes_nan = false;
  nb::object result = nb::cast(unlocked([&] {
    return as_operation(op.ufunc, [&] {
      return apply_function(op.function, a->argument, b->argument, {.makes_nan = &makes_nan});
    });
  }));
  if (makes_nan) result.attr("_report_nan")(op.ufunc);
  return result;
}

/// A matrix or a vector times an array of one or two axes on its right, summed over one of the
/// tensor's axes. An array that is strided or column-major is first copied.
nb::object try_matrix_product(const Tensor& matrix, int summed, nb::handle operand,
                              Precision precision) {
  std::optional<PlainArray> array = PlainArray::of(operand);
  const auto fits = [&](std::span<const std::int64_t> shape) {
    return !shape.empty() && shape.size() <= 2 && shape[0] == matrix.shape()[summed];
  };
  if (!array || !array->is_row_major()) {
    if (!fits(nb::cast<Shape>(operand.attr("shape")))) return {};
    array = PlainArray::of(operand.attr("copy")());
  }
  if (!array || !fits(array->shape())) return {};
  const auto shape = array->shape();
  const bool is_vector = matrix.ndim() == 1;
  const std::array result{is_vector ? 1 : matrix.shape()[1 - summed],
                          shape.size() == 2 ? shape[1] : 1};
  const std::optional<Array> cells = unlocked([&] {
    return as_operation("matmul", [&] {
      return multiply_matrix(matrix, summed, array->cells(), result[1], precision);
    });
  });
  if (!cells) return {};
  const auto extents = std::span(result).first(shape.size()).subspan(is_vector ? 1 : 0);
  return extents.empty() ? to_numpy(backend::first_of(*cells)) : to_numpy(*cells, extents, true);
}

nb::object try_matmul(nb::handle left, nb::handle right, Precision precision) {
  const Tensor* a = tensor_in(left);
  const Tensor* b = tensor_in(right);
  if (a != nullptr && b != nullptr) {
    const Tensor product = unlocked([&] { return matmul(*a, *b, {.precision = precision}); });
    return product.ndim() > 0 ? nb::cast(product) : to_numpy(at(product, {}));
  }
  const Tensor* tensor = a != nullptr ? a : b;
  if (tensor == nullptr || tensor->ndim() == 0 || tensor->ndim() > 2 ||
      !is_numpy_array(tensor == a ? right : left)) {
    return {};
  }
  if (tensor == a) return try_matrix_product(*a, a->ndim() - 1, right, precision);
  if (nb::cast<int>(left.attr("ndim")) == 1) return try_matrix_product(*b, 0, left, precision);
  if (b->ndim() == 1) return {};  // Transposing the array would cost more than the product.
  // This is the transpose of the product of the transposes.
  const nb::object turned = try_matrix_product(*b, 0, nb::object(left.attr("T")), precision);
  return turned.is_valid() ? nb::object(turned.attr("T")) : turned;
}

/// Writes `left @ right` into `out`. Returns false and writes nothing, unless the arguments are a
/// matrix and two plain row-major arrays of matching shapes.
bool try_matmul_into(nb::handle left, nb::handle right, nb::handle out, Precision precision) {
  const Tensor* matrix = tensor_in(left);
  const auto x = PlainArray::of(right);
  const auto y = PlainArray::of(out);
  if (matrix == nullptr || matrix->ndim() != 2 || !x || !y || !x->is_row_major() ||
      !y->is_row_major() || x->shape().empty() || x->shape().size() > 2 || y->shape().empty() ||
      x->shape()[0] != matrix->shape()[1] || y->shape()[0] != matrix->shape()[0] ||
      !std::ranges::equal(x->shape().subspan(1), y->shape().subspan(1))) {
    return false;
  }
  const Array cells = y->cells();
  unlocked([&] {
    as_operation("matmul", [&] {
      multiply_into(*matrix, x->cells(),
                    {cells.dtype(), const_cast<void*>(cells.data()), cells.size()},
                    {.precision = precision});
    });
  });
  return true;
}

nb::any or_not_implemented(nb::object result) {
  return anything(result.is_valid() ? std::move(result) : nb::not_implemented());
}

/// Binds `attempt` as the methods of an operator, and as a function that may say NotImplemented.
template <class Attempt>
void bind_operator(nb::module_& module, TensorClass& tensor, const Operator& op, Attempt attempt) {
  module.def((std::string("try_") + op.ufunc).c_str(),
             [attempt](nb::handle left, nb::handle right) {
               return or_not_implemented(attempt(left, right));
             },
             "left"_a.none(), "right"_a.none());
  for (const char* name : {op.method, op.reflected_method}) {
    if (name == nullptr) continue;
    const auto method = [attempt, ufunc = op.ufunc, is_reflected = name != op.method](
                            nb::handle self, nb::handle other) {
      const nb::handle left = is_reflected ? other : self;
      const nb::handle right = is_reflected ? self : other;
      nb::object result = attempt(left, right);
      return anything(result.is_valid() ? std::move(result)
                                        : self.attr("_operate")(ufunc, left, right));
    };
    tensor.def(name, method, "other"_a.none());
  }
}

/// A square root is rounded correctly, so the built-in loop gives NumPy's bits, on more threads.
nb::any try_sqrt(const Tensor& tensor) {
  const bool is_float = tensor.dtype() == Dtype::float32 || tensor.dtype() == Dtype::float64;
  if (!is_float || !backend::is_zero(tensor.fill_value())) return or_not_implemented({});
  return anything(nb::cast(unlocked([&] { return sqrt(tensor); })));
}

void bind_unary(TensorClass& tensor, const char* method, const char* ufunc,
                Tensor (*function)(const Tensor&, const Where&)) {
  tensor.def(method, [=](nb::pointer_and_handle<Tensor> self) {
    if (is_plain_real(self.p->dtype())) return unlocked([&] { return function(*self.p, {}); });
    return nb::cast<Tensor>(self.h.attr("_operate")(ufunc, self.h));
  });
}

}  // namespace

void bind_operators(nb::module_& module, TensorClass& tensor) {
  nb::enum_<Precision>(module, "Precision")
      .value("exact", Precision::exact)
      .value("fast", Precision::fast);
  for (const Operator& op : operators) {
    bind_operator(module, tensor, op, [&op](nb::handle left, nb::handle right) {
      return try_operator(op, left, right);
    });
  }
  bind_operator(
      module, tensor, {"matmul", {}, "__matmul__", "__rmatmul__"},
      [](nb::handle left, nb::handle right) { return try_matmul(left, right, Precision::exact); });
  module.def(
      "direct_matmul",
      [](nb::handle left, nb::handle right, Precision precision) {
        return or_not_implemented(try_matmul(left, right, precision));
      },
      "left"_a.none(), "right"_a.none(), "precision"_a);
  module.def("direct_matmul_into", &try_matmul_into, "left"_a.none(), "right"_a.none(), "out"_a,
             "precision"_a);
  module.def("try_sqrt", &try_sqrt);
  bind_unary(tensor, "__neg__", "negative", &negative);
  bind_unary(tensor, "__abs__", "absolute", &abs);
}

}  // namespace fibril::python
