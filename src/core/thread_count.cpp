#include "core/thread_count.h"

#include <fibril/threads.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <optional>
#include <sstream>

#include "core/errors.h"
#include "core/parallel.h"
#include "platform/hints.h"
#include "platform/process.h"
#include "platform/system_files.h"

namespace fibril {
namespace {

/// The thread count, which is 0 until it is first set or read.
constinit std::atomic<int> chosen_thread_count = 0;

/// OMP_NUM_THREADS may list a count for each depth of nesting, as in "4,2". The first is ours.
std::optional<std::int64_t> threads_in_environment() {
  std::istringstream text(platform::environment_variable("OMP_NUM_THREADS").value_or(""));
  std::int64_t count = 0;
  char next = ',';
  text >> count >> next;
  return count > 0 && next == ',' ? std::optional(count) : std::nullopt;
}

/// The cores that it takes to use up a group's quota. A group without a quota holds "max" or -1.
std::optional<std::int64_t> cores_in_quota(const ControlGroup& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (group.version == 2) {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  } else {
    quota = system_figure(group.folder / "cpu.cfs_quota_us").value_or(0);
    period = system_figure(group.folder / "cpu.cfs_period_us").value_or(0);
  }
  return quota > 0 && period > 0 ? std::optional(ceil_div(quota, period)) : std::nullopt;
}

std::int64_t usable_cores(const std::filesystem::path& root) {
  std::int64_t cores = platform::core_count();
  for (const ControlGroup& group : control_groups(root, "cpu")) {
    cores = std::min(cores, cores_in_quota(group).value_or(cores));
  }
  return cores;
}

}  // namespace

int default_thread_count(const std::filesystem::path& root) {
  const std::optional<std::int64_t> asked = threads_in_environment();
  return static_cast<int>(
      std::clamp<std::int64_t>(asked ? *asked : usable_cores(root), 1, max_threads));
}

void set_num_threads(int count) {
  if (count < 1 || count > max_threads) {
    throw InvalidArgument("set_num_threads: the count must be from 1 to ", max_threads, ", not ",
                          count);
  }
  chosen_thread_count = count;
}

int get_num_threads() {
  // The count is not a local static, because a forked child could find that static's lock held for
  // ever.
  if (int unset = 0; chosen_thread_count == unset) {
    chosen_thread_count.compare_exchange_strong(unset, default_thread_count());
  }
  return chosen_thread_count;
}

}  // namespace fibril
