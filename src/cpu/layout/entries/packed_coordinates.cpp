#include "cpu/layout/entries/packed_coordinates.h"

#include "core/errors.h"
#include "core/parallel.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {

std::int64_t packed_size(std::int64_t count, int bits) { return ceil_div(count, 8 / bits); }

Array pack_coordinates(const Array& coordinates, int bits) {
  const Array narrow = as_dtype(coordinates, Dtype::uint8);
  const std::int64_t count = narrow.size();
  const Buffer bytes(Dtype::uint8, packed_size(count, bits));
  for_each_part(bytes.size(), [=, from = elements<std::uint8_t>(narrow),
                               to = bytes.data<std::uint8_t>()](Range part) {
    for (std::int64_t at = part.begin, next = at * (8 / bits); at < part.end; ++at) {
      int byte = 0;
      for (int bit = 0; bit < 8 && next < count; bit += bits) byte |= from[next++] << bit;
      to[at] = static_cast<std::uint8_t>(byte);
    }
  });
  return bytes.array();
}

Array unpack_coordinates(const Array& bytes, int bits, std::int64_t count) {
  const Buffer coordinates(Dtype::uint8, count);
  for_each_part(count, [from = PackedCoordinates(bytes, bits),
                        to = coordinates.data<std::uint8_t>()](Range part) {
    for (std::int64_t i = part.begin; i < part.end; ++i) to[i] = from[i];
  });
  return coordinates.array();
}

void check_packed(const Array& bytes, int bits, std::int64_t count, std::int64_t limit) {
  const PackedCoordinates coordinates(bytes, bits);
  for (std::int64_t i = count; i < bytes.size() * (8 / bits); ++i) {
    if (coordinates[i] != 0) throw InvalidArgument("the bits after the last coordinate must be 0");
  }
  if (limit == 1 << bits) return;
  for_each_part(count, [&](Range part) {
    for (std::int64_t i = part.begin; i < part.end; ++i) {
      if (coordinates[i] < limit) continue;
      throw InvalidArgument("the packed coordinates must lie in [0, ", limit, "), but number ", i,
                            " is ", coordinates[i]);
    }
  });
}

}  // namespace fibril::cpu
