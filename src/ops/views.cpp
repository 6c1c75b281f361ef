#include <fibril/layout.h>
#include <fibril/moves.h>
#include <fibril/views.h>

#include "core/buffer.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"

namespace fibril {

DenseView::operator Tensor() const {
  return shape == cells.shape() ? cells : broadcast_to(cells, shape);
}

DenseView detail::view(Dtype dtype, const void* cells, const Shape& shape, Order order) {
  return as_operation("view", [&] {
    check_shape(shape);
    const Array borrowed = borrow({dtype, cells, merged_extent(shape)});
    return DenseView{dense_tensor(borrowed, shape, zero_of(dtype), order)};
  });
}

Tensor detail::checked_csr(const Tensor& matrix, Dtype dtype) {
  return as_operation("csr_view", [&] {
    if (matrix.ndim() != 2 || matrix.format() != "csr") {
      throw InvalidArgument("the tensor is stored as ", matrix.format(),
                            ", and not as csr; convert it with asformat first");
    }
    require_dtype(matrix.dtype(), dtype);
    require_cpu(matrix.device());
    const Storage& arrays = matrix.storage();
    const int narrowest =
        std::min(itemsize(arrays.positions(1).dtype()), itemsize(arrays.coordinates(1).dtype()));
    return narrowest < 4 ? asformat(matrix, "csr") : matrix;
  });
}

}  // namespace fibril
