// To and from dense arrays, which are tensors whose levels are all dense.
#include <fibril/create.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "core/tensor.h"

namespace fibril {
namespace {

void check_cell_count(const Shape& shape, std::int64_t count) {
  if (Natural::product(shape) != Natural(count)) {
    throw InvalidArgument("shape ", shape, " has ", Natural::product(shape),
                          " cells, but the array has ", count);
  }
}

}  // namespace

void to_dense(const Tensor& tensor, MutableArrayView out) {
  as_operation("to_dense", [&] {
    if (out.dtype() != tensor.dtype()) {
      throw InvalidArgument("the tensor is ", tensor.dtype(), ", but the array is ", out.dtype(),
                            "; use astype first");
    }
    check_cell_count(tensor.shape(), out.size());
    if (out.device() != tensor.device()) {
      throw InvalidArgument("the array must be on the tensor's device");
    }
    backend::to_dense(tensor, out);
  });
}

Array to_dense(const Tensor& tensor) {
  return as_operation("to_dense", [&] { return backend::to_dense(tensor); });
}

Tensor from_dense(ArrayView cells, const Shape& shape, const FromDenseOptions& options) {
  return as_operation("from_dense", [&] {
    const Layout source = dense_layout(shape, options.order);
    const Layout target(shape, options.format);
    check_cell_count(shape, cells.size());
    return backend::from_dense(cells, source, target,
                               options.fill_value.to(options.dtype.value_or(cells.dtype())));
  });
}

}  // namespace fibril
