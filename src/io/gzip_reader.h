// A file's bytes, inflated if it is gzipped. zlib's own gzread is no use here: it drops whatever
// follows a member, unless that is another member.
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

  /// Gives fewer bytes only at the end. Reads every member, skips zeros that pad them, and throws
  /// ParseError for anything else.
  std::size_t read(char* to, std::size_t bytes);

  /// How many of the file's own bytes are used up.
  std::int64_t offset() const { return fetched_ - stream_.avail_in; }

 private:
  /// Whether that many bytes are waiting, after fetching more if need be.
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
