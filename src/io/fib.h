// Fibril's own file, which is also what a pickle holds. docs/fib.md specifies it.
#pragma once

#include <fibril/io.h>

#include <string>
#include <string_view>

#include "io/file.h"

namespace fibril::io {

struct FibContents {
  Tensor tensor;
  std::string labels;  ///< JSON, which only the Python package looks into. It may be empty.
};

FibContents read_fib(const Path& path, bool mmap);
void write_fib(const Path& path, const Tensor& tensor, std::string_view labels,
               const Progress& progress);

/// The file's bytes as consecutive pieces of uint8, among which are the tensor's own arrays, and
/// back. `name` stands for the path in errors.
std::vector<Array> to_fib_pieces(const Tensor& tensor);
Tensor from_fib_pieces(std::span<const std::string_view> pieces, const Path& name);

}  // namespace fibril::io
