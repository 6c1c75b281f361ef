// One gzip stream from blocks that are compressed apart, so that threads can share the work.
#pragma once

#include <string>

#include "io/checksum.h"

namespace fibril::io {

/// Deflate, with no name, time or system.
inline constexpr std::string_view gzip_header{"\x1F\x8B\x08\0\0\0\0\0\0\xFF", 10};

/// The block ends on a byte boundary, where the next can start.
std::string deflate_block(std::string_view text);

/// An empty final block, and the checksum and length of all the text.
std::string gzip_trailer(const Checksum& text);

}  // namespace fibril::io
