#include "core/memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>

#include "core/errors.h"
#include "core/tuning.h"

namespace fibril {
namespace {

using SystemPath = std::filesystem::path;

/// The number that follows `label` in a system file, or that opens the file if the label is empty.
std::optional<std::int64_t> system_figure(const SystemPath& path, std::string_view label = "") {
  std::ifstream file(path);
  std::string word;
  while (word != label && file >> word) {
  }
  std::int64_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

/// What one version of control groups calls its figures.
struct GroupNames {
  std::string_view limit_file;
  std::string_view private_memory;
  std::string_view shared_memory;
};

constexpr GroupNames groups_v1{"memory.limit_in_bytes", "total_rss", "total_shmem"};
constexpr GroupNames groups_v2{"memory.max", "anon", "shmem"};

/// The least room in a control group and those above it. Cached files do not count as used. Shared
/// memory, which includes files in /dev/shm, does: the system cannot drop it.
std::int64_t room_in_groups(SystemPath folder, const SystemPath& group, const GroupNames& names,
                            std::int64_t room) {
  for (const SystemPath& name : "." / group.relative_path()) {
    folder /= name;
    const SystemPath stat = folder / "memory.stat";
    // Version 1 also tells the least limit of the groups above, which a container hides.
    for (const auto limit : {system_figure(folder / names.limit_file),
                             system_figure(stat, "hierarchical_memory_limit")}) {
      if (!limit) continue;
      room = std::min(room, *limit - system_figure(stat, names.private_memory).value_or(0) -
                                system_figure(stat, names.shared_memory).value_or(0));
    }
  }
  return room;
}

}  // namespace

std::int64_t available_memory(const SystemPath& root) {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (const auto free = system_figure(root / "proc/meminfo", "MemAvailable:")) {
    bytes = (*free + system_figure(root / "proc/meminfo", "SwapFree:").value_or(0)) * 1024;
  }
  const SystemPath mounts = root / "sys/fs/cgroup";
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is like "4:cpu,memory:/jobs/ours", and the path may have colons of its own.
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) {
      bytes = room_in_groups(mounts, group, groups_v2, bytes);
    } else if (cat(",", controllers, ",").find(",memory,") != std::string::npos) {
      const bool has_own_mount = access((mounts / controllers).c_str(), F_OK) == 0;
      bytes = room_in_groups(mounts / (has_own_mount ? controllers : "memory"), group, groups_v1,
                             bytes);
    }
  }
  return std::max<std::int64_t>(bytes, 0);
}

void require_memory(const Natural& bytes, std::string_view purpose, std::string_view advice) {
  if (bytes <= Natural(std::min(always_affordable, tuning.memory_limit))) return;
  const std::int64_t available = std::min(available_memory(), tuning.memory_limit);
  if (bytes > Natural(available)) {
    throw OutOfMemory(purpose, " needs ", bytes, " bytes, and ", available, " are available",
                      advice.empty() ? "" : "; ", advice);
  }
}

}  // namespace fibril
