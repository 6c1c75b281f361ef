// Coordinates of 2 or 4 bits. Each byte holds several, the first in its lowest bits, and the bits
// after the last coordinate are zero.
#pragma once

#include <fibril/array.h>

#include <cstdint>

#include "core/buffer.h"

namespace fibril::cpu {

class PackedCoordinates {
 public:
  PackedCoordinates(const Array& bytes, int bits)
      : bytes_(elements<std::uint8_t>(bytes)), bits_(bits) {}

  std::uint8_t operator[](std::int64_t index) const {
    const std::int64_t bit = index * bits_;
    return (bytes_[bit >> 3] >> (bit & 7)) & ((1 << bits_) - 1);
  }

 private:
  const std::uint8_t* bytes_;
  int bits_;
};

/// The number of bytes that `count` coordinates take.
std::int64_t packed_size(std::int64_t count, int bits);

/// The coordinates may have any integer dtype, and must fit the bits.
Array pack_coordinates(const Array& coordinates, int bits);

/// The first `count` coordinates, as uint8.
Array unpack_coordinates(const Array& bytes, int bits, std::int64_t count);

/// Throws unless the bytes hold just `count` coordinates, each below `limit`.
void check_packed(const Array& bytes, int bits, std::int64_t count, std::int64_t limit);

}  // namespace fibril::cpu
