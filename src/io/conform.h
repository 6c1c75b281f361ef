// Giving a tensor that was read the shape, dtype and format that were asked for.
#pragma once

#include <fibril/io.h>

#include "io/file.h"

namespace fibril::io {

/// Throws ParseError where an entry would be lost, or a value would not fit.
Tensor conform(Tensor tensor, const Path& path, const ReadOptions& options);

}  // namespace fibril::io
