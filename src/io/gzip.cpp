#include "io/gzip.h"

#include <zlib.h>

#include <memory>
#include <new>

namespace fibril::io {

using namespace std::string_view_literals;

DeflatedBlock deflate_block(std::string_view text) {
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
  deflate(&stream, Z_SYNC_FLUSH);  // Ends on a byte boundary, where the next block can start.
  bytes.resize(stream.total_out);
  return {std::move(bytes), Checksum::of(text.data(), std::ssize(text))};
}

GzipWriter::GzipWriter(const OutputFile& file) : file_(file) {
  file_.write("\x1F\x8B\x08\0\0\0\0\0\0\xFF"sv);  // Deflate, with no name, time or system.
}

void GzipWriter::write(const DeflatedBlock& block) {
  file_.write(block.bytes);
  written_.append(block.original);
}

void GzipWriter::finish() const {
  std::string trailer("\x03\0"sv);  // An empty final block.
  for (const std::uint32_t word : {written_.crc, static_cast<std::uint32_t>(written_.bytes)}) {
    for (int shift = 0; shift < 32; shift += 8) trailer += static_cast<char>(word >> shift);
  }
  file_.write(trailer);
}

}  // namespace fibril::io
