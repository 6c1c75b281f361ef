#include <fibril/create.h>

#include "backend/backend.h"
#include "core/errors.h"

namespace fibril {

Tensor assemble(const Shape& shape, const Format& format, const std::vector<LevelViews>& levels,
                ArrayView values, const AssembleOptions& options) {
  return as_operation(
      "assemble", [&] { return backend::from_levels({shape, format}, levels, values, options); });
}

}  // namespace fibril
