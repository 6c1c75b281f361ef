// Reading by extension, for readers that share a file out.
#pragma once

#include <fibril/io.h>

#include "io/text_input.h"

namespace fibril::io {

/// `read`, for one part of a text file. Without a part, for any whole file.
Tensor read_part(const Path& path, const ReadOptions& options, Part* part);

}  // namespace fibril::io
