// Checksums that threads can share out.
#pragma once

#include <cstdint>

namespace fibril::io {

/// A CRC-32 that can be extended by another's.
struct Checksum {
  std::uint32_t crc = 0;
  std::int64_t bytes = 0;

  static Checksum of(const void* data, std::int64_t bytes);
  void append(const Checksum& next);
};

}  // namespace fibril::io
