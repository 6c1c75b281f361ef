// One gzip stream from blocks that are compressed apart, so that threads can share the work.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/file.h"

namespace fibril::io {

/// A CRC-32 that can be extended by another's.
struct Checksum {
  std::uint32_t crc = 0;
  std::int64_t bytes = 0;

  static Checksum of(const void* data, std::int64_t bytes);
  void append(const Checksum& next);
};

struct DeflatedBlock {
  std::string bytes;
  Checksum original;
};

DeflatedBlock deflate_block(std::string_view text);

class GzipWriter {
 public:
  explicit GzipWriter(const OutputFile& file);

  void write(const DeflatedBlock& block);
  void finish() const;

 private:
  const OutputFile& file_;
  Checksum written_;
};

}  // namespace fibril::io
