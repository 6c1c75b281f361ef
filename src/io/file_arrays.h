// Validating the arrays of a .fib file. A checksum does not show that the writer was right.
#pragma once

#include "core/errors.h"
#include "core/tensor.h"
#include "cpu/layout/assemble/raw_levels.h"
#include "cpu/layout/entries/integers.h"
#include "io/file.h"

namespace fibril::io {

/// Runs `use()`, and rethrows InvalidArgument and Overflow as a ParseError that names the file.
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

/// `check_booleans` and `check_file_arrays` throw ParseError unless the arrays are valid for a
/// tensor.
inline void check_booleans(const Path& path, ArrayView values) {
  if (values.dtype() != Dtype::bool_) return;
  if (cpu::upper_bound_of({Dtype::uint8, values.data(), values.size()}) > 2) {
    throw parse_error(path, 0, "a boolean is neither 0 nor 1");
  }
}

inline void check_file_arrays(const Path& path, const Layout& layout, const Arrays& arrays) {
  check_booleans(path, arrays.values);
  blaming(path, [&] { cpu::check_stored(layout, arrays); });
}

}  // namespace fibril::io
