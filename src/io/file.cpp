#include "io/file.h"

#include <random>
#include <system_error>
#include <utility>

namespace fibril::io {

namespace fs = std::filesystem;

namespace {

/// Runs `work()`, and adds the path to any system error that it throws.
template <class Work>
auto naming_file(const char* operation, const Path& path, Work work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    throw detail::ErrorLike<fs::filesystem_error>(operation, path, error.code());
  }
}

}  // namespace

InputFile::InputFile(Path path) : path_(std::move(path)) {
  naming_file("read", path_, [&] {
    file_ = platform::File::open_to_read(path_);
    stamp_ = file_.stamp();
  });
}

bool InputFile::has_changed() const {
  return naming_file("read", path_, [&] { return file_.stamp() != stamp_; });
}

std::size_t InputFile::read(void* to, std::size_t bytes) const {
  std::size_t done = 0;
  for (std::size_t got = 1; got > 0 && done < bytes; done += got) {
    got = naming_file("read", path_,
                      [&] { return file_.read(static_cast<char*>(to) + done, bytes - done); });
  }
  return done;
}

void InputFile::read_at(std::int64_t offset, void* to, std::int64_t bytes) const {
  for (std::int64_t done = 0, got = 0; done < bytes; done += got) {
    got = naming_file("read", path_, [&] {
      return file_.read_at(offset + done, static_cast<char*>(to) + done, bytes - done);
    });
    if (got == 0) throw parse_error(path_, 0, "the file shrank while it was being read");
  }
}

std::shared_ptr<const std::byte> InputFile::map() const {
  return size() == 0 ? nullptr : naming_file("map", path_, [&] { return file_.map(size()); });
}

OutputFile::OutputFile(Path path) : path_(std::move(path)) {
  naming_file("write", path_, [&] {
    const fs::file_status old = fs::status(path_);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      target_ = draft_ = path_;
      file_ = platform::File::open_to_write(path_);
      return;
    }
    if (fs::exists(old)) platform::require_writable(path_);
    target_ = platform::follow_links(path_);
    std::random_device random;
    draft_ = target_.parent_path() / cat(".fibril-", random(), random(), ".tmp");
    file_ = platform::File::create(draft_, target_);
  });
}

void OutputFile::write(std::string_view bytes) const {
  naming_file("write", path_, [&] {
    while (!bytes.empty()) bytes.remove_prefix(file_.write(bytes));
  });
}

void OutputFile::commit() {
  naming_file("write", path_, [&] {
    if (draft_ == target_) return file_.close();
    file_.sync();
    file_.close();
    platform::replace_file(draft_, target_);
    draft_.clear();
    target_.clear();
  });
}

void OutputFile::discard() noexcept {
  file_ = {};
  std::error_code ignored;
  if (draft_ != target_) fs::remove(draft_, ignored);
}

}  // namespace fibril::io
