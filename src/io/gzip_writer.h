// Writing one gzip stream from blocks that are compressed separately, so that threads can share the
// work.
#pragma once

#include <string>

#include "io/checksum.h"

namespace fibril::io {

/// A gzip header that states the deflate method, and no file name, time or operating system.
inline constexpr std::string_view gzip_header{"\x1F\x8B\x08\0\0\0\0\0\0\xFF", 10};

/// Compresses one block. The output ends on a byte boundary, so that the next block can follow it.
std::string deflate_block(std::string_view text);

/// An empty final block, and the checksum and length of all the text.
std::string gzip_trailer(const Checksum& text);

}  // namespace fibril::io
