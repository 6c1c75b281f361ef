// Variants of `read` and `write` with options that only the Python package uses.
#pragma once

#include <fibril/io.h>

#include "io/text_formats.h"

namespace fibril::io {

/// Like `read`, but reads one part of a text file. If `part` is null, reads a whole file of any
/// type.
Tensor read_part(const Path& path, const ReadOptions& options, Part* part);

/// Gives a tensor that was read the shape, dtype and format that were asked for. Throws ParseError
/// where an entry would be lost, or a value would not fit.
Tensor conform(Tensor tensor, const Path& path, const ReadOptions& options);

/// Like `write`, with a Matrix Market style. The tensor must really have the style's symmetry,
/// because only its lower triangle is read. Other file formats ignore the style.
void write_styled(const Path& path, const Tensor& tensor, const Progress& progress, MtxStyle style);

}  // namespace fibril::io
