#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/mapped.h"

namespace fibril {

Tensor astype(const Tensor& tensor, Dtype dtype) {
  return as_operation("astype", [&] { return backend::cast_values(tensor, dtype); });
}

Tensor with_values(const Tensor& tensor, ArrayView values, const WithValuesOptions& options) {
  return as_operation("with_values", [&] {
    require_same_device(tensor.device(), values.device());
    if (values.size() != tensor.nnz()) {
      throw InvalidArgument("the tensor has ", tensor.nnz(), " entries, but there are ",
                            values.size(), " values; give one for each");
    }
    if (!options.copy && values.stride() != 1) {
      throw InvalidArgument("only contiguous values can be borrowed; let them be copied");
    }
    const Array held =
        options.copy ? backend::cast_array(values, values.dtype()) : borrow(values, options.owner);
    return backend::with_entry_values(tensor, held,
                                      cast_scalar(tensor.fill_value(), values.dtype()));
  });
}

Tensor with_fill(const Tensor& tensor, const Scalar& value) {
  return as_operation("with_fill", [&] {
    return as_view_of(
        tensor, backend::with_slots(tensor, tensor.storage().values(), value.to(tensor.dtype())));
  });
}

}  // namespace fibril
