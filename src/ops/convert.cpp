#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/mapped.h"
#include "ops/relayout.h"

namespace fibril {

Tensor asformat(const Tensor& tensor, const Format& format, const AsFormatOptions& options) {
  return as_operation("asformat", [&] {
    const Tensor result = relayout_pruned_if(options.prune, tensor, {tensor.shape(), format});
    return !options.prune && format == tensor.format() ? as_view_of(tensor, result) : result;
  });
}

Tensor prune(const Tensor& tensor) {
  return as_operation("prune",
                      [&] { return asformat(tensor, unpinned_format(tensor), {.prune = true}); });
}

Tensor with_shape(const Tensor& tensor, const Shape& shape) {
  return as_operation("with_shape", [&] {
    if (shape.size() != tensor.shape().size()) {
      throw InvalidArgument("shape ", shape, " must have the rank of ", tensor.shape(),
                            "; reshape changes the rank");
    }
    return backend::crop(tensor, {shape, unpinned_format(tensor)});
  });
}

}  // namespace fibril
