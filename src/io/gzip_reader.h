// Reads a file's bytes, and inflates them if the file is gzipped. zlib's own gzread does not suit,
// because it silently drops whatever follows a gzip member, unless that is another member.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/file.h"

struct z_stream_s;  // Only the library itself is compiled with the headers of zlib.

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
  std::int64_t offset() const;

 private:
  /// Whether the input buffer holds at least `bytes` bytes, after reading more if necessary.
  bool has_input(std::size_t bytes = 1);
  bool is_at_member();
  bool enter_next_member();
  std::size_t pass_through(char* to, std::size_t bytes);

  const InputFile& file_;
  std::vector<unsigned char> input_;
  std::unique_ptr<z_stream_s> stream_;
  std::int64_t fetched_ = 0;
  bool is_gzipped_ = false;
  bool is_in_member_ = false;
};

}  // namespace fibril::io
