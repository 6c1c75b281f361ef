#include <fibril/indexing.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "ops/fill.h"

namespace fibril {

std::vector<Array> nonzero(const Tensor& tensor) {
  return as_operation("nonzero", [&]() -> std::vector<Array> {
    if (tensor.ndim() == 0) {
      throw InvalidArgument("a tensor of rank 0 has no coordinates; reshape it to (1,)");
    }
    if (tensor.ndim() == 1 && layout_of(tensor).is_dense() && stores_every_cell(tensor)) {
      return {backend::where_true(backend::as_dtype(tensor.storage().values(), Dtype::bool_))};
    }
    const Tensor mask = backend::is_zero(tensor.fill_value()) ? tensor : refill(tensor, false);
    std::vector<Array> cells = asformat(mask, Format(), {.prune = true}).coords();
    for (Array& axis : cells) axis = backend::cast_array(axis, Dtype::int64);
    return cells;
  });
}

Array argwhere(const Tensor& tensor) {
  return as_operation("argwhere", [&] {
    if (tensor.ndim() == 0) return Buffer(Dtype::int64, 0).array();
    const std::vector<Array> axes = nonzero(tensor);
    const Buffer rows(Dtype::int64, axes[0].size() * tensor.ndim());
    for_each_part(axes[0].size(), [&, rank = tensor.ndim()](Range part) {
      for (int axis = 0; axis < rank; ++axis) {
        const auto* from = elements<std::int64_t>(axes[axis]);
        std::int64_t* to = rows.data<std::int64_t>() + axis;
        for (std::int64_t i = part.begin; i < part.end; ++i) to[i * rank] = from[i];
      }
    });
    return rows.array();
  });
}

Array flatnonzero(const Tensor& tensor) {
  return as_operation("flatnonzero", [&] { return nonzero(ravel(tensor))[0]; });
}

}  // namespace fibril
