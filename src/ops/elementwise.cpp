#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/layout.h>

#include <algorithm>
#include <numeric>

#include "core/errors.h"
#include "ops/apply.h"
#include "ops/fill.h"

namespace fibril {
namespace {

/// Booleans, integers, floats and complex numbers, in rising order.
int kind_of(Dtype dtype) {
  return int{dtype != Dtype::bool_} + is_inexact(dtype) + is_complex(dtype);
}

Dtype dtype_for_number(Dtype own, Dtype beside, Binary function) {
  // An integer need not fit the tensor's dtype to be compared with it, or to divide it.
  const bool any_size = function == Binary::divide || function >= Binary::equal;
  if (is_integer(own) && is_integer(beside) && any_size) return own;
  if (kind_of(own) <= kind_of(beside)) return beside;
  if (is_complex(own)) {
    return is_inexact(beside) ? promote(beside, Dtype::complex64) : Dtype::complex128;
  }
  return is_inexact(own) ? Dtype::float64 : Dtype::int64;
}

/// A number takes its dtype from the other operand, unless that is a number too.
Operand beside(const Operand& operand, const Operand& other, Binary function) {
  const auto* number = std::get_if<Scalar>(&operand);
  if (number == nullptr || std::holds_alternative<Scalar>(other)) return operand;
  return number_beside(*number, dtype_of_operand(other), function);
}

ApplyOptions at_cells(const Where& options) { return {options.where ? &*options.where : nullptr}; }

Tensor binary(std::string_view name, Binary function, const Operand& a, const Operand& b,
              const Where& options) {
  return as_operation(name, [&] {
    const auto pair = with_a_tensor({beside(a, b, function), beside(b, a, function)});
    return apply_function(function, pair[0], pair[1], at_cells(options));
  });
}

Tensor unary(std::string_view name, Unary function, const Tensor& tensor, const Where& options) {
  return as_operation(name, [&] { return apply_function(function, tensor, at_cells(options)); });
}

Operand truth_of(const Operand& operand) {
  if (const auto* number = std::get_if<Scalar>(&operand)) return cast_scalar(*number, Dtype::bool_);
  if (const auto* tensor = std::get_if<Tensor>(&operand)) return astype(*tensor, Dtype::bool_);
  const auto& [cells, shape] = std::get<DenseView>(operand);
  return DenseView{astype(cells, Dtype::bool_), shape};
}

Tensor logical(std::string_view name, Binary function, const Operand& a, const Operand& b) {
  return as_operation(name, [&] { return binary(name, function, truth_of(a), truth_of(b), {}); });
}

}  // namespace

Scalar number_beside(const Scalar& number, Dtype other, Binary function) {
  const Dtype dtype = dtype_for_number(number.dtype(), other, function);
  if (function < Binary::equal || !is_integer(dtype) || !is_integer(other)) return number.to(dtype);
  // An integer that fits the other dtype takes it, so that no value is widened to be compared.
  const Scalar narrow = cast_scalar(number, other);
  const backend::BinaryKernel equal(Binary::equal, number.dtype(), other);
  return equal(number, narrow).as<bool>() ? narrow : number;
}

Dtype result_dtype(std::span<const Operand> operands) {
  std::vector<Dtype> of_arrays{Dtype::bool_};
  for (const Operand& operand : operands) {
    if (!std::holds_alternative<Scalar>(operand)) of_arrays.push_back(dtype_of_operand(operand));
  }
  // Floats come first, since two integers may promote to more than a float needs to hold either.
  Dtype dtype =
      std::accumulate(of_arrays.begin(), of_arrays.end(), std::ranges::max(of_arrays), promote);
  for (const Operand& operand : operands) {
    const auto* number = std::get_if<Scalar>(&operand);
    if (number != nullptr) dtype = dtype_for_number(number->dtype(), dtype, Binary::add);
  }
  return dtype;
}

std::vector<Operand> with_a_tensor(std::vector<Operand> operands) {
  for (Operand& operand : operands) {
    const auto* dense = std::get_if<DenseView>(&operand);
    if (dense != nullptr && dense->shape.empty()) operand = backend::first_of(dense->cells.data());
  }
  const auto is_tensor = [](const Operand& one) { return std::holds_alternative<Tensor>(one); };
  if (std::ranges::any_of(operands, is_tensor)) return operands;
  if (const auto* number = std::get_if<Scalar>(operands.data())) {
    operands[0] = full({}, *number);
  } else {
    operands[0] = Tensor(std::get<DenseView>(operands[0]));
  }
  return operands;
}

Tensor add(const Operand& a, const Operand& b, const Where& options) {
  return binary("add", Binary::add, a, b, options);
}

Tensor subtract(const Operand& a, const Operand& b, const Where& options) {
  return binary("subtract", Binary::subtract, a, b, options);
}

Tensor multiply(const Operand& a, const Operand& b, const Where& options) {
  return binary("multiply", Binary::multiply, a, b, options);
}

Tensor divide(const Operand& a, const Operand& b, const Where& options) {
  return binary("divide", Binary::divide, a, b, options);
}

Tensor minimum(const Operand& a, const Operand& b, const Where& options) {
  return binary("minimum", Binary::minimum, a, b, options);
}

Tensor maximum(const Operand& a, const Operand& b, const Where& options) {
  return binary("maximum", Binary::maximum, a, b, options);
}

Tensor equal(const Operand& a, const Operand& b, const Where& options) {
  return binary("equal", Binary::equal, a, b, options);
}

Tensor not_equal(const Operand& a, const Operand& b, const Where& options) {
  return binary("not_equal", Binary::not_equal, a, b, options);
}

Tensor less(const Operand& a, const Operand& b, const Where& options) {
  return binary("less", Binary::less, a, b, options);
}

Tensor less_equal(const Operand& a, const Operand& b, const Where& options) {
  return binary("less_equal", Binary::less_equal, a, b, options);
}

Tensor greater(const Operand& a, const Operand& b, const Where& options) {
  return binary("greater", Binary::less, b, a, options);
}

Tensor greater_equal(const Operand& a, const Operand& b, const Where& options) {
  return binary("greater_equal", Binary::less_equal, b, a, options);
}

Tensor logical_and(const Operand& a, const Operand& b) {
  return logical("logical_and", Binary::minimum, a, b);
}

Tensor logical_or(const Operand& a, const Operand& b) {
  return logical("logical_or", Binary::maximum, a, b);
}

Tensor logical_xor(const Operand& a, const Operand& b) {
  return logical("logical_xor", Binary::not_equal, a, b);
}

Tensor logical_not(const Tensor& tensor) {
  return logical("logical_not", Binary::equal, tensor, false);
}

Tensor isnan(const Tensor& tensor) {
  return binary("isnan", Binary::not_equal, tensor, tensor, {});
}

Tensor isfinite(const Tensor& tensor) {
  return as_operation("isfinite", [&] {
    return apply_function([](const auto& values) { return backend::are_finite(values[0]); },
                          std::array{Operand(tensor)});
  });
}

Tensor negative(const Tensor& tensor, const Where& options) {
  return unary("negative", Unary::negative, tensor, options);
}

Tensor abs(const Tensor& tensor, const Where& options) {
  return unary("abs", Unary::abs, tensor, options);
}

Tensor sqrt(const Tensor& tensor, const Where& options) {
  return unary("sqrt", Unary::sqrt, tensor, options);
}

Tensor exp(const Tensor& tensor, const Where& options) {
  return unary("exp", Unary::exp, tensor, options);
}

Tensor log(const Tensor& tensor, const Where& options) {
  return unary("log", Unary::log, tensor, options);
}

Tensor expm1(const Tensor& tensor, const Where& options) {
  return unary("expm1", Unary::expm1, tensor, options);
}

Tensor log1p(const Tensor& tensor, const Where& options) {
  return unary("log1p", Unary::log1p, tensor, options);
}

Tensor sin(const Tensor& tensor, const Where& options) {
  return unary("sin", Unary::sin, tensor, options);
}

Tensor cos(const Tensor& tensor, const Where& options) {
  return unary("cos", Unary::cos, tensor, options);
}

Tensor tanh(const Tensor& tensor, const Where& options) {
  return unary("tanh", Unary::tanh, tensor, options);
}

Tensor where(const Tensor& condition, const Operand& x, const Operand& y) {
  return as_operation("where", [&] {
    const auto all =
        with_a_tensor({condition, beside(x, y, Binary::add), beside(y, x, Binary::add)});
    return choose(condition, all[1], all[2],
                  promote(dtype_of_operand(all[1]), dtype_of_operand(all[2])));
  });
}

Tensor detail::elemwise(std::string_view name, const CellLoop& loop,
                        const std::vector<Operand>& operands, const std::vector<Dtype>& dtypes,
                        Dtype result, const Where& options) {
  return as_operation(name, [&] {
    if (operands.empty() || operands.size() != dtypes.size()) {
      throw InvalidArgument("the function takes ", dtypes.size(), " values, but there are ",
                            operands.size(), " operands; give one for each, and at least one");
    }
    const auto function = [&](const std::vector<Array>& values) {
      return backend::evaluate_loop(loop, values, dtypes, result);
    };
    return apply_function(function, with_a_tensor(operands), at_cells(options));
  });
}

Tensor& detail::replace(Tensor& tensor, const Tensor& result) {
  const Dtype old = tensor.dtype();
  const bool changes_sign = is_unsigned(old) && !is_unsigned(result.dtype());
  const bool narrows =
      result.dtype() != old && kind_of(result.dtype()) == kind_of(old) && !changes_sign;
  return tensor = narrows ? prune(astype(result, old)) : result;
}

Operand detail::require_mask(const Operand& operand) {
  if (dtype_of_operand(operand) == Dtype::bool_) return operand;
  throw WrongType("the operators &, | and ~ take booleans, not ", dtype_of_operand(operand),
                  "; compare with 0 first");
}

}  // namespace fibril
