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

/// Told the share of the work that is done, by one thread at a time. It may throw to cancel.
using Progress = std::function<void(double share)>;

struct ReadOptions {
  std::optional<Format> format{};  ///< By default that of a .fib file, and else COO.
  std::optional<Shape> shape{};    ///< Every entry must lie inside it.
  std::optional<Dtype> dtype{};    ///< Floats round, but an integer dtype must hold every value.

  // These three apply to text files.
  std::optional<int> index_base{};  ///< 0 or 1. A table needs it unless it holds a 0 or states it.
  bool pattern = false;             ///< The rows have no value, and every entry is 1.
  std::optional<bool> header{};     ///< Whether a table starts with names, or .tns with sizes.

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

/// Replaces the file only once the new one is whole.
void write(const std::filesystem::path& path, const Tensor& tensor,
           const WriteOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
