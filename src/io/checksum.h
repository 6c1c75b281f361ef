// Checksums that several threads can compute in parts.
#pragma once

#include <zlib.h>

#include <cstdint>

namespace fibril::io {

/// The CRC-32 of some bytes. `append` extends it with the checksum of the bytes that follow.
struct Checksum {
  std::uint32_t crc = 0;
  std::int64_t bytes = 0;

  static Checksum of(const void* data, std::int64_t bytes) {
    return {static_cast<std::uint32_t>(crc32_z(0, static_cast<const Bytef*>(data), bytes)), bytes};
  }

  void append(const Checksum& next) {
    crc = static_cast<std::uint32_t>(crc32_combine(crc, next.crc, next.bytes));
    bytes += next.bytes;
  }
};

}  // namespace fibril::io
