// Writing an operation as a function of single values, or of whole arrays of them.
#pragma once

#include <fibril/elementwise.h>

#include "backend/backend.h"

namespace fibril {

/// `elemwise`, with a loop that is compiled for the processor's vector registers.
template <class... Values, class Function>
Tensor cellwise(Function function, const std::vector<Operand>& operands) {
  const auto loop = [each = detail::cell_loop<Values...>(function)](
                        const void* const* values, void* results, std::int64_t count) {
    backend::vectorized([=] { each(values, results, count); });
  };
  return detail::elemwise("elemwise", loop, operands, {dtype_of<Values>...},
                          dtype_of<std::invoke_result_t<Function, Values...>>, {});
}

/// An array of one element, which the element-wise functions of arrays broadcast.
inline Array array_of(const Scalar& value) { return backend::filled_buffer(value, 1).array(); }

/// A built-in function of two arrays of any dtypes.
inline Array compute(Binary function, const Array& left, const Array& right) {
  return backend::evaluate({function, left.dtype(), right.dtype()}, left, right);
}

}  // namespace fibril
