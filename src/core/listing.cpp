#include "core/listing.h"

#include "core/errors.h"

namespace fibril {

void require_integers(ArrayView array, std::string_view name) {
  if (array.size() > 0 && !is_integer(array.dtype())) {
    throw InvalidArgument(name, " must be integers, not ", array.dtype(), "; cast them first");
  }
}

void check_lists(std::span<const ArrayView> coords, ArrayView values, const Shape& shape) {
  if (coords.size() != shape.size()) {
    throw InvalidArgument("shape ", shape, " needs ", shape.size(),
                          " arrays of coordinates, one per axis, but there are ", coords.size());
  }
  for (std::size_t axis = 0; axis < coords.size(); ++axis) {
    require_integers(coords[axis], "coordinates");
    if (coords[axis].size() != values.size()) {
      throw InvalidArgument("axis ", axis, " has ", coords[axis].size(),
                            " coordinates, but there are ", values.size(), " values");
    }
    if (coords[axis].device() != values.device()) {
      throw InvalidArgument("the coordinates of axis ", axis, " must be on the values' device");
    }
  }
}

void refuse_coordinate(std::int64_t entry, const Scalar& coordinate, std::size_t axis,
                       const Shape& shape) {
  throw InvalidArgument("entry ", entry, " has coordinate ", coordinate, " on axis ", axis,
                        ", outside shape ", shape,
                        "; coordinates run from 0 to one less than the extent");
}

void refuse_changed_arrays() {
  throw InvalidArgument(
      "the arrays changed during the call; if another thread writes to them, wait for it");
}

void refuse_duplicates(Duplicates rule, std::int64_t count, const Shape& cell, Dtype dtype) {
  if (rule == Duplicates::sum) {
    throw Overflow("the ", count, " values at ", cell, " add up to more than ", dtype,
                   " holds; use a wider dtype");
  }
  throw InvalidArgument("cell ", cell, " is given ", count,
                        " times; duplicates = sum, mean, first, last, min or max combines them");
}

}  // namespace fibril
