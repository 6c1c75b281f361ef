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

/// The style of a Matrix Market file, or the default one for a file that has no banner.
MtxStyle mtx_style_of(const Path& path);

/// Matrix Market, with its vector and tensor objects. `header` has been read as far as
/// `size_line`, the first line that is not a comment.
Tensor read_mtx(TextInput& input, const Header& header, const std::optional<Line>& size_line,
                const ReadOptions& options);

/// Only a .ttx file takes `any_rank`.
std::string mtx_header(const Tensor& tensor, bool any_rank, MtxStyle style);

/// FROSTT's .tns, and its relatives with headers: MLIR's, ParTI's, sptensor and a size line.
/// A .txt file may be a list of edges as well, so its name does not say that it has values.
Tensor read_tns(TextInput& input, Header& header, std::optional<Line> first_row, bool is_txt,
                const ReadOptions& options);

/// Comments, which plain readers skip, that keep what the rows do not say.
std::string tns_header(const Tensor& tensor);

/// A CSV or TSV file whose columns are coordinates, and last the values.
Tensor read_table(TextInput& input, const ReadOptions& options);

}  // namespace fibril::io
