// Writing a tensor's entries as text, formatted and compressed on all threads.
#pragma once

#include <fibril/io.h>

#include <string>
#include <string_view>

#include "io/file.h"

namespace fibril::io {

/// The shortest text that reads back as the same value. A complex value has two fields.
std::string value_text(const Scalar& value);

/// Writes the header, and then a line for each entry. A line has the entry's coordinates, counted
/// from 1, and then its value unless `pattern` is set.
void write_rows(const Path& path, bool gzip, std::string_view header, const Tensor& tensor,
                bool pattern, const Progress& progress);

}  // namespace fibril::io
