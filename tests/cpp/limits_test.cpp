// Limits on memory, and stopping work from outside.

#include <filesystem>
#include <fstream>

#include "cases.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/text.h"

namespace fibril::test {
namespace {

class Limits : public testing::Test {
 protected:
  ~Limits() override { std::filesystem::remove_all(root); }

  void put(const std::filesystem::path& name, std::string_view text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  std::filesystem::path root = cat(testing::TempDir(), "fibril-limits-", std::random_device{}());
};

TEST_F(Limits, MemoryIsTheLeastRoomInAnyControlGroup) {
  put("proc/meminfo", "MemAvailable: 900 kB\nSwapFree: 100 kB\n");
  EXPECT_EQ(available_memory(root), 1'024'000);

  put("proc/self/cgroup", "0::/jobs/ours\n");
  put("sys/fs/cgroup/jobs/ours/memory.max", "max\n");
  put("sys/fs/cgroup/jobs/memory.max", "500000\n");
  put("sys/fs/cgroup/jobs/memory.stat", "anon 100000\nfile 350000\n");
  EXPECT_EQ(available_memory(root), 400'000);

  put("proc/self/cgroup", "5:cpu:/other\n4:memory:/hidden/by/the/container\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
  put("sys/fs/cgroup/memory/memory.stat", "rss 5\ntotal_rss 1000\n");
  EXPECT_EQ(available_memory(root), 299'000);
}

TEST_F(Limits, SharedMemoryCountsAsUsed) {
  put("proc/self/cgroup", "0::/pod.slice:runtime:7\n");
  put("sys/fs/cgroup/pod.slice:runtime:7/memory.max", "500000\n");
  put("sys/fs/cgroup/pod.slice:runtime:7/memory.stat", "anon 1000\nfile 450000\nshmem 400000\n");
  EXPECT_EQ(available_memory(root), 99'000);

  put("proc/self/cgroup", "4:memory:/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
  put("sys/fs/cgroup/memory/memory.stat", "shmem 5\ntotal_rss 1000\ntotal_shmem 200000\n");
  EXPECT_EQ(available_memory(root), 99'000);
}

TEST_F(Limits, AHiddenGroupAboveOrAMountOfSeveralControllersStillLimits) {
  put("proc/self/cgroup", "4:cpu,memory:/ours\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/memory.stat", "hierarchical_memory_limit 300000\ntotal_rss 1000\n");
  EXPECT_EQ(available_memory(root), 299'000);

  put("sys/fs/cgroup/cpu,memory/ours/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(available_memory(root), 7000);
}

TEST_F(Limits, ASmallGzippedFileCannotExhaustMemoryUnnoticed) {
  const TuningScope scope;
  put("empty", "");
  write(root / "rows.tns.gz", broadcast_to(from_dense(std::vector{1.0}, {}), {400, 1000}));
  tuning.memory_limit = 1 << 20;
  EXPECT_TRUE(throws<std::bad_alloc>("the rows so far", [&] { read(root / "rows.tns.gz"); }));
}

TEST(Interruption, StopsEveryThreadWithTheOwnersError) {
  const TuningScope scope;
  set_num_threads(3);
  const Interruption interruption([] { throw std::runtime_error("stop"); });
  const auto forever = [](std::int64_t /*task*/) {
    while (true) Interruption::poll();
  };
  EXPECT_TRUE(throws<std::runtime_error>("stop", [&] { parallel_for(3, 3, forever); }));
}

}  // namespace
}  // namespace fibril::test
