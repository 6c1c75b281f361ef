#include <fibril/join.h>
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
    const Tensor mask = refill(tensor, false);
    if (mask.ndim() == 1 && layout_of(mask).is_dense()) {
      return {backend::where_true(mask.storage().values())};
    }
    std::vector<Array> cells = asformat(mask, Format(), {.prune = true}).coords();
    for (Array& axis : cells) axis = backend::cast_array(axis, Dtype::int64);
    return cells;
  });
}

}  // namespace fibril
