#include <fibril/create.h>
#include <fibril/elementwise.h>

#include "core/errors.h"
#include "ops/apply.h"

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

Argument as_argument(const Operand& operand, const Operand& other, Binary function) {
  if (const auto* tensor = std::get_if<Tensor>(&operand)) return *tensor;
  const auto& number = std::get<Scalar>(operand);
  const auto* beside = std::get_if<Tensor>(&other);
  if (beside == nullptr) return number;
  return number_beside(number, beside->dtype(), function);
}

Tensor binary(std::string_view name, Binary function, const Operand& a, const Operand& b) {
  return as_operation(name, [&] {
    Argument left = as_argument(a, b, function);
    if (std::holds_alternative<Scalar>(a) && std::holds_alternative<Scalar>(b)) {
      left = full({}, std::get<Scalar>(a));
    }
    return apply_function(function, left, as_argument(b, a, function));
  });
}

Tensor unary(std::string_view name, Unary function, const Tensor& tensor) {
  return as_operation(name, [&] { return apply_function(function, tensor); });
}

}  // namespace

Scalar number_beside(const Scalar& number, Dtype other, Binary function) {
  return number.to(dtype_for_number(number.dtype(), other, function));
}

Tensor add(const Operand& a, const Operand& b) { return binary("add", Binary::add, a, b); }

Tensor subtract(const Operand& a, const Operand& b) {
  return binary("subtract", Binary::subtract, a, b);
}

Tensor multiply(const Operand& a, const Operand& b) {
  return binary("multiply", Binary::multiply, a, b);
}

Tensor divide(const Operand& a, const Operand& b) { return binary("divide", Binary::divide, a, b); }

Tensor minimum(const Operand& a, const Operand& b) {
  return binary("minimum", Binary::minimum, a, b);
}

Tensor maximum(const Operand& a, const Operand& b) {
  return binary("maximum", Binary::maximum, a, b);
}

Tensor equal(const Operand& a, const Operand& b) { return binary("equal", Binary::equal, a, b); }

Tensor not_equal(const Operand& a, const Operand& b) {
  return binary("not_equal", Binary::not_equal, a, b);
}

Tensor less(const Operand& a, const Operand& b) { return binary("less", Binary::less, a, b); }

Tensor less_equal(const Operand& a, const Operand& b) {
  return binary("less_equal", Binary::less_equal, a, b);
}

Tensor greater(const Operand& a, const Operand& b) { return binary("greater", Binary::less, b, a); }

Tensor greater_equal(const Operand& a, const Operand& b) {
  return binary("greater_equal", Binary::less_equal, b, a);
}

Tensor negative(const Tensor& tensor) { return unary("negative", Unary::negative, tensor); }
Tensor abs(const Tensor& tensor) { return unary("abs", Unary::abs, tensor); }
Tensor sqrt(const Tensor& tensor) { return unary("sqrt", Unary::sqrt, tensor); }
Tensor exp(const Tensor& tensor) { return unary("exp", Unary::exp, tensor); }
Tensor log(const Tensor& tensor) { return unary("log", Unary::log, tensor); }

Tensor where(const Tensor& condition, const Operand& x, const Operand& y) {
  return as_operation("where", [&] {
    const Argument first = as_argument(x, y, Binary::add);
    const Argument second = as_argument(y, x, Binary::add);
    return choose(condition, first, second,
                  promote(dtype_of_argument(first), dtype_of_argument(second)));
  });
}

Tensor detail::map(const Tensor& tensor, Dtype from, Dtype to, const UnaryLoop& loop) {
  return as_operation("map", [&] {
    require_dtype(tensor.dtype(), from);
    const auto function = [&](const std::vector<Array>& values) {
      const Buffer results(to, values[0].size());
      for_each_part(results.size(), [&](Range part) {
        loop(address_of(values[0], part.begin), results.at(part.begin), part.size());
      });
      return results.array();
    };
    return apply_function(function, std::array{Argument(tensor)});
  });
}

}  // namespace fibril
