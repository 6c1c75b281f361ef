// One gzip stream from blocks that are compressed apart, so that threads can share the work.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/checksum.h"
#include "io/file.h"

namespace fibril::io {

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
