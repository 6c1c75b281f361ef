// When a write reaches the disk. The linker sends the library's calls of fsync here.
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <functional>

#include "../cases.h"
#include "core/text.h"

namespace {

/// Told whether a folder is being synced. Gives the errno to fail with, or 0.
std::function<int(bool)> on_sync;

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __wrap_fsync(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  errno = on_sync ? on_sync(S_ISDIR(status.st_mode)) : 0;
  return errno == 0 ? 0 : -1;
}

namespace fibril::test {
namespace {

class Sync : public testing::Test {
 protected:
  Sync() {
    std::filesystem::create_directories(folder);
    write(path, eye(2));
  }
  ~Sync() override {
    on_sync = nullptr;
    std::filesystem::remove_all(folder);
  }

  std::filesystem::path folder = cat(testing::TempDir(), "fibril-sync-", getpid());
  std::filesystem::path path = folder / "t.fib";
};

TEST_F(Sync, TheFileIsSyncedBeforeItsRenameAndTheFolderAfter) {
  std::string log;
  on_sync = [&](bool is_folder) {
    log += cat(is_folder ? "folder" : "file", read(path).nnz() == 2 ? " before;" : " after;");
    return 0;
  };
  write(path, eye(3));
  EXPECT_EQ(log, "file before;folder after;");
}

TEST_F(Sync, AFailedSyncLeavesOnlyTheOldFile) {
  on_sync = [](bool /*is_folder*/) { return ENOSPC; };
  EXPECT_THROW(write(path, eye(3)), std::filesystem::filesystem_error);
  EXPECT_EQ(read(path).nnz(), 2);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(Sync, AFileSystemThatCannotSyncIsStillWrittenTo) {
  on_sync = [](bool /*is_folder*/) { return EINVAL; };
  write(path, eye(3));
  EXPECT_EQ(read(path).nnz(), 3);
}

}  // namespace
}  // namespace fibril::test
