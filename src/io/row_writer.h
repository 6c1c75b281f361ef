// The text engine's writing half: a tensor's entries, formatted and compressed on all threads.
#pragma once

#include <fibril/io.h>

#include <string>
#include <string_view>

#include "io/file.h"

namespace fibril::io {

/// The shortest text that reads back as the same value. A complex one has two fields.
std::string value_text(const Scalar& value);

/// Writes the header, then a line for each entry: its coordinates counted from 1, and unless it is
/// a `pattern`, its value.
void write_rows(const Path& path, bool gzip, std::string_view header, const Tensor& tensor,
                bool pattern, const Progress& progress);

}  // namespace fibril::io
