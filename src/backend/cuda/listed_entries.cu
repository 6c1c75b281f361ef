#include <limits>

#include "backend/cuda/columns.cuh"
#include "backend/cuda/entries.h"
#include "core/buffer.h"
#include "core/listing.h"

namespace fibril::cuda {
namespace {

/// A user's integers, of any dtype and stride. Those of uint64 past int64 come out negative.
class Integers {
 public:
  explicit Integers(ArrayView view)
      : data_(view.address()), stride_(view.stride()), dtype_(view.dtype()) {}

  FIBRIL_KERNEL Indices operator[](Indices at) const {
    visit_element(dtype_, [&]<class T>(T) {
      if constexpr (std::integral<T>) {
        for (std::int64_t& i : at) i = static_cast<const T*>(data_)[i * stride_];
      }
    });
    return at;
  }

 private:
  const void* data_;
  std::int64_t stride_;
  Dtype dtype_;
};

Array checked_column(ArrayView coordinates, std::size_t axis, const Shape& shape) {
  const std::int64_t extent = shape[axis];
  const Dtype dtype = index_dtype(extent);
  const bool in_place = coordinates.stride() == 1 && coordinates.dtype() == dtype;
  const Array column = in_place ? borrow(coordinates) : allocate(dtype, coordinates.size());
  const Integers in(coordinates);
  const Column out(column);
  const auto is_outside = [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices given = in[at];
    if (!in_place) out.set(at, given);
    return each([&](int k) { return given[k] < 0 || given[k] >= extent; });
  };
  if (const auto entry = first_where(coordinates.size(), is_outside)) {
    refuse_coordinate(*entry, fetch(coordinates, *entry), axis, shape);
  }
  return column;
}

}  // namespace

Entries listed_entries(std::span<const ArrayView> coords, ArrayView values, const Shape& shape,
                       Dtype dtype) {
  Entries entries{{}, as_contiguous(values, dtype)};
  for (std::size_t axis = 0; axis < coords.size(); ++axis) {
    entries.columns.push_back(checked_column(coords[axis], axis, shape));
  }
  return entries;
}

std::uint64_t upper_bound_of(ArrayView integers) {
  require_device();
  if (integers.size() == 0) return 0;
  const std::int64_t negative_means =
      is_unsigned(integers.dtype()) ? std::numeric_limits<std::int64_t>::max() : 0;
  const Integers in(integers);
  const std::uint64_t largest = largest_of(integers.size(), [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices given = in[at];
    return each([&](int k) { return given[k] < 0 ? negative_means : given[k]; });
  });
  return largest + 1;
}

}  // namespace fibril::cuda
