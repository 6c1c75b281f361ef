// Reads a file's bytes, and inflates them if the file is gzipped. zlib's own gzread does not suit,
// because it silently drops whatever follows a gzip member, unless that is another member.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <vector>

#include "io/file.h"

namespace fibril::io {

class GzipReader {
 public:
  explicit GzipReader(const InputFile& file);
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader();

  bool is_gzipped() const { return is_gzipped_; }

  /// Returns fewer than `bytes` only at the end of the file. Reads every gzip member, skips zeros
  /// that pad the members, and throws ParseError for any other data.
  std::size_t read(char* to, std::size_t bytes);

  /// How many of the file's own bytes are used up.
  std::int64_t offset() const { return fetched_ - stream_.avail_in; }

 private:
  /// Whether the input buffer holds at least `bytes` bytes, after reading more if necessary.
  bool has_input(std::size_t bytes = 1);
  bool is_at_member();
  bool enter_next_member();
  std::size_t pass_through(char* to, std::size_t bytes);

  const InputFile& file_;
  std::vector<Bytef> input_;
  z_stream stream_{};
  std::int64_t fetched_ = 0;
  bool is_gzipped_ = false;
  bool is_in_member_ = false;
};

}  // namespace fibril::io
