#include <limits>

#include "core/listing.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "cuda/primitives.h"

namespace fibril::cuda {
namespace {

/// A user's integers, of any dtype and stride.
class Integers {
 public:
  explicit Integers(ArrayView view)
      : data_(view.address()), stride_(view.stride()), dtype_(view.dtype()) {}

  FIBRIL_KERNEL Int128 operator[](std::int64_t i) const {
    Int128 integer = 0;
    visit_element(dtype_, [&](auto value) {
      using T = decltype(value);
      if constexpr (std::integral<T>) integer = static_cast<const T*>(data_)[i * stride_];
    });
    return integer;
  }

 private:
  const void* data_;
  std::int64_t stride_;
  Dtype dtype_;
};

Array checked_copy(ArrayView coordinates, std::size_t axis, const Shape& shape) {
  const std::int64_t extent = shape[axis];
  const Array copy = allocate(index_dtype(extent), coordinates.size());
  const Array flags = allocate(Dtype::uint8, coordinates.size());
  const Integers in(coordinates);
  const Column out(copy);
  auto* is_outside = elements<std::uint8_t>(flags);
  for_each_index(coordinates.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    const Int128 coordinate = in[i];
    is_outside[i] = coordinate < 0 || coordinate >= extent;
    out.set(i, static_cast<std::uint64_t>(coordinate));
  });
  if (const Array outside = list_flags(flags); outside.size() > 0) {
    const std::int64_t entry = fetch_index(outside, 0);
    refuse_coordinate(entry, fetch(coordinates, entry), axis, shape);
  }
  return copy;
}

}  // namespace

Entries listed_entries(std::span<const ArrayView> coords, ArrayView values, const Shape& shape,
                       Dtype dtype) {
  Entries entries{{}, cast_array(values, dtype)};
  for (std::size_t axis = 0; axis < coords.size(); ++axis) {
    entries.columns.push_back(checked_copy(coords[axis], axis, shape));
  }
  return entries;
}

std::uint64_t upper_bound_of(ArrayView integers) {
  require_device();
  if (integers.size() == 0) return 0;
  constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max();
  const Array bounds = allocate(Dtype::int64, integers.size());
  const Integers in(integers);
  const Column out(bounds);
  for_each_index(integers.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    const Int128 bound = in[i] < 0 ? 1 : in[i] + 1;
    out.set(i, bound < longest ? static_cast<std::int64_t>(bound) : longest);
  });
  running_max(bounds);
  return fetch_index(bounds, bounds.size() - 1);
}

}  // namespace fibril::cuda
