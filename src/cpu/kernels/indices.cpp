#include "cpu/kernels/indices.h"

#include <numeric>

#include "core/layout.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::fibers {

Array at_least_32_bits(const Array& indices) {
  return itemsize(indices.dtype()) < 4 ? cpu::cast_array(indices, Dtype::int32) : indices;
}

Array counting(std::int64_t count) {
  const Buffer numbers(index_dtype(count), count);
  MutableIndices(numbers).visit([=]<class Index>(Index* to) {
    for_each_part(count, [=](Range part) {
      cpu::vectorized(
          [=] { std::iota(to + part.begin, to + part.end, static_cast<Index>(part.begin)); });
    });
  });
  return numbers.array();
}

Array look_up(const Array& table, const Array& places) {
  const Buffer found(table.dtype(), places.size());
  for_each_part(places.size(), [&](Range part) {
    Indices(places).visit([&](const auto* place) {
      Indices(table).visit([&]<class Index>(const Index* from) {
        std::transform(place + part.begin, place + part.end, found.data<Index>() + part.begin,
                       [=](std::int64_t k) { return from[k]; });
      });
    });
  });
  return found.array();
}

const void* read_as(Dtype dtype, const Array& array, Range some, Buffer& room) {
  const bool has_same_bits = array.dtype() == Dtype::int64 && dtype == Dtype::uint64;
  if (array.dtype() == dtype || has_same_bits || some.size() == 0)
    return address_of(array, some.begin);
  if (room.size() < some.size()) room = Buffer(dtype, some.size() + (some.size() / 4));
  cpu::cast_elements(array, some, dtype, room.at(0));
  return room.at(0);
}

}  // namespace fibril::fibers
