// Files, and errors that name them.
#pragma once

#include <fibril/errors.h>

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/text.h"
#include "platform/files.h"

namespace fibril::io {

using Path = std::filesystem::path;

/// A path for a message: UTF-8 on Windows, and elsewhere its bytes as they are.
inline std::string name_of(const Path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

/// `line` counts from 1. Zero stands for the file as a whole.
template <class... Parts>
ParseError parse_error(const Path& path, std::int64_t line, const Parts&... parts) {
  return ParseError(cat(name_of(path), line > 0 ? cat(", line ", line) : "", ": ", parts...));
}

/// `InputFile` and `OutputFile` throw system errors as std::filesystem::filesystem_error.
class InputFile {
 public:
  explicit InputFile(Path path);

  const Path& path() const { return path_; }
  std::int64_t size() const { return stamp_.size; }

  /// Whether the file was written to since it was opened. Replacing it with another file does not
  /// count.
  bool has_changed() const;

  /// Reads sequentially, as a pipe requires. Returns fewer than `bytes` only at the end of the
  /// file.
  std::size_t read(void* to, std::size_t bytes) const;

  /// Reads exactly that many bytes. Safe from several threads.
  void read_at(std::int64_t offset, void* to, std::int64_t bytes) const;

  /// Maps the whole file into memory. Returns null if the file is empty.
  std::shared_ptr<const std::byte> map() const;

 private:
  Path path_;
  platform::File file_;
  platform::File::Stamp stamp_;
};

/// Writes to a temporary file beside `path`, the draft. `commit` renames the draft to `path`, and
/// without `commit` the draft is deleted. A symbolic link is followed, and the old file's
/// permissions are kept. A pipe or device is written directly.
class OutputFile {
 public:
  explicit OutputFile(Path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { discard(); }

  /// For libraries that open the file themselves.
  const Path& draft() const { return draft_; }

  void write(std::string_view bytes) const;

  /// Syncs the draft before the rename, so that a crash leaves the old file or the whole new one.
  void commit();
  void discard() noexcept;

 private:
  Path path_;
  Path target_;
  Path draft_;
  platform::File file_;
};

}  // namespace fibril::io
