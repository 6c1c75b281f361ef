#include "io/checksum.h"

#include <zlib.h>

namespace fibril::io {

Checksum Checksum::of(const void* data, std::int64_t bytes) {
  return {static_cast<std::uint32_t>(crc32_z(0, static_cast<const Bytef*>(data), bytes)), bytes};
}

void Checksum::append(const Checksum& next) {
  crc = static_cast<std::uint32_t>(crc32_combine(crc, next.crc, next.bytes));
  bytes += next.bytes;
}

}  // namespace fibril::io
