// Fibril's own file format, which pickles also use. docs/fib.md specifies it.
#pragma once

#include <fibril/io.h>

#include <string>
#include <string_view>

#include "io/file.h"

namespace fibril::io {

struct FibContents {
  Tensor tensor;
  std::string labels;  ///< JSON, which only the Python package parses. It may be empty.
};

FibContents read_fib(const Path& path, bool mmap);
void write_fib(const Path& path, const Tensor& tensor, std::string_view labels,
               const Progress& progress);

/// `to_fib_pieces` gives the bytes of a .fib file as consecutive uint8 arrays, some of which share
/// the tensor's memory. `from_fib_pieces` is the inverse, and uses `name` as the path in errors.
std::vector<Array> to_fib_pieces(const Tensor& tensor);
Tensor from_fib_pieces(std::span<const std::string_view> pieces, const Path& name);

}  // namespace fibril::io
