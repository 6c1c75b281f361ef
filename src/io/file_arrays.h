// Validating the arrays of a .fib file. A checksum does not show that the writer was right.
#pragma once

#include "core/errors.h"
#include "core/tensor.h"
#include "io/file.h"

namespace fibril::io {

/// Runs `use()`, and blames the file for any argument that it refuses.
template <class Use>
auto blaming(const Path& path, Use use) {
  try {
    return use();
  } catch (const InvalidArgument& error) {
    throw parse_error(path, 0, error.reason());
  } catch (const Overflow& error) {
    throw parse_error(path, 0, error.reason());
  }
}

/// Both throw ParseError unless the contents are fit to be a tensor's.
void check_booleans(const Path& path, ArrayView values);
void check_file_arrays(const Path& path, const Layout& layout, const Arrays& arrays);

}  // namespace fibril::io
