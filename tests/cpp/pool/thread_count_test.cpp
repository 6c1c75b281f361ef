// The default count of threads, on made-up system files.
#include "core/thread_count.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

namespace fibril {
namespace {

class DefaultThreadCount : public testing::Test {
 protected:
  DefaultThreadCount() {
    unsetenv("OMP_NUM_THREADS");
    sched_getaffinity(0, sizeof allowed, &allowed);
  }

  ~DefaultThreadCount() override {
    unsetenv("OMP_NUM_THREADS");
    sched_setaffinity(0, sizeof allowed, &allowed);
    std::filesystem::remove_all(root);
  }

  void put(const std::string& path, const char* text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }

  int cores() const { return CPU_COUNT(&allowed); }
  int count() const { return default_thread_count(root); }

  cpu_set_t allowed{};
  const std::filesystem::path root = testing::TempDir() + "fibril-root-" + std::to_string(getpid());
};

TEST_F(DefaultThreadCount, FollowsAffinity) {
  EXPECT_EQ(count(), cores());
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(count(), 1);
}

TEST_F(DefaultThreadCount, FollowsTheTightestQuotaOfVersion2RoundedUp) {
  put("proc/self/cgroup", "0::/pod/job\n");
  put("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(count(), cores());
  put("sys/fs/cgroup/pod/job/cpu.max", "150000 100000\n");
  EXPECT_EQ(count(), std::min(cores(), 2));
  put("sys/fs/cgroup/pod/cpu.max", "20000 100000\n");
  EXPECT_EQ(count(), 1);
}

TEST_F(DefaultThreadCount, FollowsTheQuotaOfVersion1) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/job\n0::/\n");
  for (const std::string group : {"job", "other"}) {
    put("sys/fs/cgroup/cpu/" + group + "/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/" + group + "/cpu.cfs_quota_us", group == "job" ? "-1\n" : "100000\n");
  }
  EXPECT_EQ(count(), cores());
  put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(count(), 1);
}

TEST_F(DefaultThreadCount, ObeysTheEnvironmentUnlessItIsMalformed) {
  put("proc/self/cgroup", "0::/\n");
  put("sys/fs/cgroup/cpu.max", "100000 100000\n");
  const std::pair<const char*, int> cases[] = {{"3", 3}, {"4,2", 4}, {" 5 ", 5}, {"99999", 1024},
                                               {"", 1},  {"0", 1},   {"-2", 1},  {"7 up", 1}};
  for (const auto& [text, expected] : cases) {
    setenv("OMP_NUM_THREADS", text, 1);
    EXPECT_EQ(count(), expected) << text;
  }
}

}  // namespace
}  // namespace fibril
