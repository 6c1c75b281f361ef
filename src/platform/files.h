// Open files, as each system has them. Every failure throws a std::system_error with an errno.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

namespace fibril::platform {

using Path = std::filesystem::path;

/// An open file. Other programs may still read, write, replace and delete it.
class File {
 public:
  static File open_to_read(const Path& path);

  /// Opens something that exists, such as a pipe or a device.
  static File open_to_write(const Path& path);

  /// Makes a file that must not exist yet. It has the permissions of `model`, if that exists.
  static File create(const Path& path, const Path& model);

  File() = default;
  File(File&& other) noexcept : handle_(std::exchange(other.handle_, closed)) {}
  File& operator=(File other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~File();

  /// What changes when the file is written to.
  struct Stamp {
    std::int64_t size = 0;
    std::uint64_t modified = 0;
    bool operator==(const Stamp&) const = default;
  };
  Stamp stamp() const;

  /// Each of these three calls may transfer fewer bytes than it is asked to. A read gives 0 only at
  /// the end.
  std::size_t read(void* to, std::size_t bytes) const;
  std::size_t read_at(std::int64_t offset, void* to, std::size_t bytes) const;
  std::size_t write(std::string_view bytes) const;

  /// Maps the first `bytes` bytes of the file into memory, read-only. `bytes` must be positive.
  std::shared_ptr<const std::byte> map(std::int64_t bytes) const;

  /// Waits until the file is on the disk. A file system that cannot sync counts as synced.
  void sync() const;

  /// Unlike the destructor, this reports a write that has failed late.
  void close();

 private:
  static constexpr std::intptr_t closed = -1;

  /// Throws the system's last error if the handle is `closed`.
  explicit File(std::intptr_t handle);

  std::intptr_t handle_ = closed;
};

/// Throws unless the process may write to this file, which exists.
void require_writable(const Path& path);

/// The file that a chain of symbolic links ends in, or else the path itself.
Path follow_links(Path path);

/// Renames a file over another in one step, and makes the rename survive a crash where the system
/// allows.
void replace_file(const Path& from, const Path& to);

}  // namespace fibril::platform
