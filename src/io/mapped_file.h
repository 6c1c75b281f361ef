// A memory-mapped file, and arrays in it whose checksums are verified a block at a time.
#pragma once

#include <fibril/array.h>

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "core/mapped.h"
#include "core/parallel.h"
#include "io/file.h"

namespace fibril::io {

class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() = default;

  const InputFile& input() const { return input_; }
  const std::byte* at(std::int64_t offset) const { return bytes_.get() + offset; }

  /// Throws if the file was written to or truncated, since its mapped pages may then be gone.
  void require_unchanged() const;

 private:
  InputFile input_;
  std::shared_ptr<const std::byte> bytes_;
  std::optional<MappedAddresses> addresses_;
};

class MappedArray {
 public:
  /// An absent array, such as the positions of a level that has none.
  MappedArray() = default;

  /// `checksums` has a CRC-32 for each `block` bytes of the array, which lies in `file`.
  MappedArray(const MappedFile& file, Array array, std::int64_t block, Array checksums);

  const Array& unchecked() const { return array_; }

  /// Verifies and returns a range of elements. Throws ParseError if they are damaged, or lie
  /// outside the array.
  Array read(Range elements) const;

 private:
  void check_block(std::int64_t block) const;

  const MappedFile* file_ = nullptr;
  Array array_;
  std::int64_t block_ = 1;
  Array checksums_;
  mutable std::vector<std::atomic<bool>> is_sound_;
};

}  // namespace fibril::io
