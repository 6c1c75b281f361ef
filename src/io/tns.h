// FROSTT's .tns, and its relatives with headers: MLIR's, ParTI's, sptensor and a size line.
#pragma once

#include <fibril/io.h>

#include <string>

#include "io/header.h"

namespace fibril::io {

/// `header` has been read as far as `first_row`, the first line that is not a comment.
Tensor read_tns(TextInput& input, Header& header, std::optional<Line> first_row,
                const ReadOptions& options);

/// Comments, which plain readers skip, that keep what the rows do not say.
std::string tns_header(const Tensor& tensor);

}  // namespace fibril::io
