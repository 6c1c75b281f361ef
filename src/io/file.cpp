#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

namespace fibril::io {

namespace fs = std::filesystem;

namespace {

std::timespec modification_time(const struct stat& status) {
#ifdef __APPLE__
  return status.st_mtimespec;
#else
  return status.st_mtim;
#endif
}

/// A file system that cannot sync counts as synced.
bool sync_to_disk(int descriptor) {
  while (fsync(descriptor) != 0) {
    if (errno != EINTR) return errno == EINVAL || errno == ENOTSUP;
  }
  return true;
}

/// Makes a rename last. The new file is already in place, so a failure here does not fail the
/// write.
void sync_folder(const Path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  sync_to_disk(descriptor);
  close(descriptor);
}

}  // namespace

void throw_system_error(const char* operation, const Path& path) {
  throw detail::ErrorLike<fs::filesystem_error>(operation, path,
                                                std::error_code(errno, std::generic_category()));
}

InputFile::InputFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw_system_error("read", path_);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) return;
  size_ = status.st_size;
  modified_ = modification_time(status);
}

bool InputFile::has_changed() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_system_error("read", path_);
  const std::timespec modified = modification_time(status);
  return status.st_size != size_ || modified.tv_sec != modified_.tv_sec ||
         modified.tv_nsec != modified_.tv_nsec;
}

InputFile::~InputFile() { close(descriptor_); }

std::size_t InputFile::read(void* to, std::size_t bytes) const {
  std::size_t done = 0;
  while (done < bytes) {
    const auto got = ::read(descriptor_, static_cast<char*>(to) + done, bytes - done);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw_system_error("read", path_);
    if (got > 0) done += got;
  }
  return done;
}

void InputFile::read_at(std::int64_t offset, void* to, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    const auto got = pread(descriptor_, static_cast<char*>(to) + done, bytes - done, offset + done);
    if (got == 0) throw parse_error(path_, 0, "the file shrank while it was being read");
    if (got < 0 && errno != EINTR) throw_system_error("read", path_);
    if (got > 0) done += got;
  }
}

OutputFile::OutputFile(Path path) : path_(std::move(path)) {
  const fs::file_status old = fs::status(path_);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    target_ = draft_ = path_;
  } else if (!fs::exists(old) || access(path_.c_str(), W_OK) == 0) {
    for (target_ = path_; fs::is_symlink(target_);) {
      target_ = target_.parent_path() / fs::read_symlink(target_);
    }
    std::random_device random;
    draft_ = target_.parent_path() / cat(".fibril-", random(), random(), ".tmp");
    const auto mode = fs::exists(old) ? static_cast<mode_t>(old.permissions()) : 0666;
    descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ >= 0 && fs::exists(old)) fchmod(descriptor_, mode);  // Undoes the umask.
  }
  if (descriptor_ < 0) throw_system_error("write", path_);
}

void OutputFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_system_error("write", path_);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  const bool replaces = draft_ != target_;
  const Path folder = target_.parent_path() / ".";
  if ((replaces && !sync_to_disk(descriptor_)) || close(std::exchange(descriptor_, -1)) != 0 ||
      (replaces && rename(draft_.c_str(), target_.c_str()) != 0)) {
    throw_system_error("write", path_);
  }
  draft_ = target_;
  if (replaces) sync_folder(folder);
}

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (draft_ != target_) unlink(draft_.c_str());
}

}  // namespace fibril::io
