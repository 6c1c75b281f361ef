#include <fibril/create.h>

#include <limits>

#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/entries/integers.h"
#include "backend/cpu/entries/listed_entries.h"
#include "backend/cuda/backend.h"
#include "core/errors.h"
#include "core/listing.h"

namespace fibril {

Tensor from_coords(const std::vector<ArrayView>& coords, ArrayView values, const Shape& shape,
                   const FromCoordsOptions& options) {
  return as_operation("from_coords", [&] {
    const Layout source(shape, Format());
    const Dtype dtype = options.dtype.value_or(values.dtype());
    const Scalar fill = options.fill_value.to(dtype);
    if (values.device() == Device::cuda) {
      check_lists(coords, values, shape);
      return cuda::build(coords, values, {shape, options.format}, fill, options.duplicates);
    }
    return cpu::build(cpu::ListedEntries(coords, values, shape, dtype), source,
                      {shape, options.format}, fill, options.duplicates);
  });
}

Shape bounding_shape(const std::vector<ArrayView>& coords) {
  return as_operation("bounding_shape", [&] {
    Shape shape;
    for (const ArrayView& axis : coords) {
      require_integers(axis, "coordinates");
      // A coordinate too large for any shape is reported where it is used, as out of range.
      constexpr std::uint64_t longest = std::numeric_limits<std::int64_t>::max();
      const std::uint64_t bound =
          axis.device() == Device::cuda ? cuda::upper_bound_of(axis) : cpu::upper_bound_of(axis);
      shape.push_back(static_cast<std::int64_t>(std::min(bound, longest)));
    }
    return shape;
  });
}

}  // namespace fibril
