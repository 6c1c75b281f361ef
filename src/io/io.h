// `read` and `write`, with what only the Python package asks of them.
#pragma once

#include <fibril/io.h>

#include "io/text_formats.h"

namespace fibril::io {

/// `read`, for one part of a text file. Without a part, for any whole file.
Tensor read_part(const Path& path, const ReadOptions& options, Part* part);

/// Gives a tensor that was read the shape, dtype and format that were asked for. Throws ParseError
/// where an entry would be lost, or a value would not fit.
Tensor conform(Tensor tensor, const Path& path, const ReadOptions& options);

/// `write`, in a style that the tensor must have: only the lower triangle of a symmetric matrix is
/// looked at. Other formats than Matrix Market ignore the style.
void write_styled(const Path& path, const Tensor& tensor, const Progress& progress, MtxStyle style);

}  // namespace fibril::io
