#include <fibril/builder.h>
#include <fibril/create.h>

#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/footprint.h"
#include "core/listing.h"
#include "core/shape.h"

namespace fibril {
namespace {

void check_value_axes(const std::vector<ArrayView>& coords, ArrayView values, const Shape& shape,
                      int value_axes) {
  detail::require_cpu(values.device());
  if (value_axes < 0 || std::ssize(coords) + value_axes != std::ssize(shape)) {
    throw InvalidArgument("shape ", shape, " needs ", shape.size(), " axes, but there are ",
                          coords.size(), " arrays of coordinates, and the values bring ",
                          value_axes);
  }
  const Shape row(shape.end() - value_axes, shape.end());
  const std::int64_t width = cell_count(row).value_or(0);
  const std::int64_t count =
      coords.empty() ? values.size() / std::max<std::int64_t>(width, 1) : coords[0].size();
  if (cell_count(joined({count}, row)) != values.size()) {
    throw InvalidArgument(count, " entries each need values of shape ", row, ", but there are ",
                          values.size(), " values in all");
  }
}

void check_inverse(const std::vector<ArrayView>& coords, ArrayView values,
                   MutableArrayView inverse) {
  detail::require_cpu(values.device());
  if (inverse.dtype() != Dtype::int64 || inverse.size() != values.size()) {
    throw InvalidArgument("the inverse needs an int64 for each of ", values.size(),
                          " values, but has ", inverse.size(), " of ", inverse.dtype());
  }
  const auto overlaps = [&](ArrayView array) { return Footprint(inverse).overlaps(array); };
  if (overlaps(values) || std::ranges::any_of(coords, overlaps)) {
    throw InvalidArgument("the inverse overlaps the entries; give it an array of its own");
  }
}

}  // namespace

Tensor from_coords(const std::vector<ArrayView>& coords, ArrayView values, const Shape& shape,
                   const FromCoordsOptions& options) {
  return as_operation("from_coords", [&] {
    const Layout target(shape, options.format);
    const bool needs_fractions =
        options.duplicates == Duplicates::mean && !is_inexact(values.dtype());
    const Dtype dtype = options.dtype.value_or(needs_fractions ? Dtype::float64 : values.dtype());
    if (options.value_axes != 0) check_value_axes(coords, values, shape, options.value_axes);
    if (options.inverse) check_inverse(coords, values, *options.inverse);
    return backend::build(coords, values, target, options.fill_value.to(dtype), options);
  });
}

Tensor Builder::finish(const FinishOptions& options) const {
  return as_operation("finish", [&] {
    return from_coords(coords(), values(), shape(),
                       {.format = options.format, .duplicates = options.duplicates});
  });
}

Shape bounding_shape(const std::vector<ArrayView>& coords) {
  return as_operation("bounding_shape", [&] {
    Shape shape;
    for (const ArrayView& axis : coords) {
      require_integers(axis, "coordinates");
      // A coordinate too large for any shape is reported where it is used, as out of range.
      constexpr std::uint64_t longest = std::numeric_limits<std::int64_t>::max();
      shape.push_back(static_cast<std::int64_t>(std::min(backend::upper_bound_of(axis), longest)));
    }
    return shape;
  });
}

}  // namespace fibril
