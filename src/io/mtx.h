// Matrix Market, with its vector and tensor objects.
#pragma once

#include <fibril/io.h>

#include <string>

#include "io/header.h"

namespace fibril::io {

/// `header` has been read as far as `size_line`, the first line that is not a comment.
Tensor read_mtx(TextInput& input, const Header& header, const std::optional<Line>& size_line,
                const ReadOptions& options);

/// What goes before the entries. Only a .ttx file takes `any_rank`.
std::string mtx_header(const Tensor& tensor, bool any_rank);

}  // namespace fibril::io
