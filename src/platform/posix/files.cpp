#include "platform/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

namespace fibril::platform {
namespace {

/// macOS refuses to move 2 GiB in one call.
constexpr std::size_t most_bytes = std::size_t{1} << 30;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

/// Repeats a system call that a signal has interrupted, and throws if it fails.
template <class Call>
auto completed(Call call) {
  while (true) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) throw_errno();
  }
}

bool sync_to_disk(int descriptor) {
#ifdef F_FULLFSYNC  // On macOS, fsync leaves the bytes in the drive's cache.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  while (fsync(descriptor) != 0) {
    if (errno != EINTR) return errno == EINVAL || errno == ENOTSUP;
  }
  return true;
}

}  // namespace

File::File(std::intptr_t handle) : handle_(handle) {
  if (handle == closed) throw_errno();
}

File::~File() {
  if (handle_ != closed) ::close(static_cast<int>(handle_));
}

File File::open_to_read(const Path& path) { return File(open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

File File::open_to_write(const Path& path) {
  return File(open(path.c_str(), O_WRONLY | O_CLOEXEC));
}

File File::create(const Path& path, const Path& model) {
  struct stat old{};
  const bool has_model = stat(model.c_str(), &old) == 0;
  const mode_t mode = has_model ? old.st_mode & 07777 : 0666;
  File file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (has_model) fchmod(static_cast<int>(file.handle_), mode);  // This undoes the umask.
  return file;
}

File::Stamp File::stamp() const {
  struct stat status{};
  completed([&] { return fstat(static_cast<int>(handle_), &status); });
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  return {status.st_size,
          (static_cast<std::uint64_t>(modified.tv_sec) * 1'000'000'000) + modified.tv_nsec};
}

std::size_t File::read(void* to, std::size_t bytes) const {
  return completed(
      [&] { return ::read(static_cast<int>(handle_), to, std::min(bytes, most_bytes)); });
}

std::size_t File::read_at(std::int64_t offset, void* to, std::size_t bytes) const {
  return completed(
      [&] { return pread(static_cast<int>(handle_), to, std::min(bytes, most_bytes), offset); });
}

std::size_t File::write(std::string_view bytes) const {
  bytes = bytes.substr(0, most_bytes);
  return completed([&] { return ::write(static_cast<int>(handle_), bytes.data(), bytes.size()); });
}

std::shared_ptr<const std::byte> File::map(std::int64_t bytes) const {
  void* start = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, static_cast<int>(handle_), 0);
  if (start == MAP_FAILED) throw_errno();
  return {static_cast<std::byte*>(start), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

void File::sync() const {
  if (!sync_to_disk(static_cast<int>(handle_))) throw_errno();
}

void File::close() {
  if (::close(static_cast<int>(std::exchange(handle_, closed))) != 0) throw_errno();
}

void require_writable(const Path& path) {
  if (access(path.c_str(), W_OK) != 0) throw_errno();
}

Path follow_links(Path path) {
  while (is_symlink(path)) path = path.parent_path() / read_symlink(path);
  return path;
}

void replace_file(const Path& from, const Path& to) {
  const Path folder = to.parent_path() / ".";
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_errno();
  // The new file is in place now, so a failure to sync its folder does not fail the write.
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  sync_to_disk(descriptor);
  ::close(descriptor);
}

}  // namespace fibril::platform
