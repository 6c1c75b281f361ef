#include "io/file_arrays.h"

#include "backend/cpu/assemble/raw_levels.h"
#include "backend/cpu/entries/integers.h"

namespace fibril::io {

void check_booleans(const Path& path, ArrayView values) {
  if (values.dtype() != Dtype::bool_) return;
  if (cpu::upper_bound_of({Dtype::uint8, values.data(), values.size()}) > 2) {
    throw parse_error(path, 0, "a boolean is neither 0 nor 1");
  }
}

void check_file_arrays(const Path& path, const Layout& layout, const Arrays& arrays) {
  check_booleans(path, arrays.values);
  blaming(path, [&] { cpu::check_stored(layout, arrays); });
}

}  // namespace fibril::io
