// The readers of the text formats, and the headers that their writers put above the entries.
#pragma once

#include <fibril/io.h>

#include <string>

#include "io/header.h"
#include "io/symmetry.h"

namespace fibril::io {

/// What a Matrix Market file leaves out: the mirror image of a triangle, or the values.
struct MtxStyle {
  Symmetry symmetry = Symmetry::general;
  bool pattern = false;
};

/// The style of a Matrix Market file, or the default style if the file has no banner.
MtxStyle mtx_style_of(const Path& path);

/// Matrix Market, with its vector and tensor objects. `header` has been read as far as
/// `size_line`, the first line that is not a comment.
Tensor read_mtx(TextInput& input, const Header& header, const std::optional<Line>& size_line,
                const ReadOptions& options);

/// The header of a Matrix Market file. `any_rank` allows ranks above 2, and is only for .ttx files.
std::string mtx_header(const Tensor& tensor, bool any_rank, MtxStyle style);

/// Reads FROSTT's .tns, and its variants with a header: MLIR's, ParTI's, sptensor and a size line.
/// Set `is_txt` for a .txt file, which may be a list of edges, so that its last column need not
/// hold values.
Tensor read_tns(TextInput& input, Header& header, std::optional<Line> first_row, bool is_txt,
                const ReadOptions& options);

/// Comment lines that record the shape, dtype, fill and number of entries. Other readers skip them.
std::string tns_header(const Tensor& tensor);

/// Reads a CSV or TSV file whose last column holds the values, and whose other columns hold
/// coordinates.
Tensor read_table(TextInput& input, const ReadOptions& options);

}  // namespace fibril::io
