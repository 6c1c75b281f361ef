#include "io/gzip_writer.h"

#include <memory>
#include <new>

namespace fibril::io {

std::string deflate_block(std::string_view text) {
  // On columns of digits, higher levels take several times as long to save a few percent.
  constexpr int level = 3;
  constexpr int memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> cleanup(&stream, deflateEnd);
  constexpr int flush_marker = 16;
  std::string bytes(deflateBound(&stream, text.size()) + flush_marker, '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  deflate(&stream, Z_SYNC_FLUSH);
  bytes.resize(stream.total_out);
  return bytes;
}

std::string gzip_trailer(const Checksum& text) {
  std::string trailer("\x03\0", 2);
  for (const std::uint32_t word : {text.crc, static_cast<std::uint32_t>(text.bytes)}) {
    for (int shift = 0; shift < 32; shift += 8) trailer += static_cast<char>(word >> shift);
  }
  return trailer;
}

}  // namespace fibril::io
