// Reading and writing files, by extension: .fib, .mtx, .mm and .ttx (Matrix Market), and .tns and
// .txt (FROSTT and its relatives). A .csv or .tsv table of coordinates is read too. Text files
// may end in .gz. docs/files.md has the details.
#pragma once

#include <fibril/tensor.h>

#include <filesystem>
#include <functional>
#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

/// A callback that receives the fraction of the work that is done. It is called by one thread at a
/// time, and may throw to cancel the work.
using Progress = std::function<void(double share)>;

struct ReadOptions {
  /// By default, the format stored in a .fib file, or COO for other files.
  std::optional<Format> format{};
  std::optional<Shape> shape{};  ///< Every entry must lie inside this shape.
  std::optional<Dtype> dtype{};  ///< Floats round, but an integer dtype must hold every value.

  // The next three options apply to text files.
  /// The first index, 0 or 1. A table of coordinates needs this option, unless the table contains
  /// an index of 0 or states its own base.
  std::optional<int> index_base{};
  bool pattern = false;  ///< The rows have no value, and every entry is 1.
  /// Whether a table starts with column names, or a .tns file with sizes.
  std::optional<bool> header{};

  Progress progress{};

  /// Maps a .fib file, and reads only what is used. Any call on the tensor may then throw
  /// ParseError.
  bool mmap = false;
};

/// Throws ParseError for anything wrong with the contents, and std::system_error if the file
/// cannot be read.
Tensor read(const std::filesystem::path& path, const ReadOptions& options = {});

struct WriteOptions {
  Progress progress{};
};

/// Writes a tensor to a file. An existing file is replaced only once the new one is complete.
void write(const std::filesystem::path& path, const Tensor& tensor,
           const WriteOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
