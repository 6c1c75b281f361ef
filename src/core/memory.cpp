#include "core/memory.h"

#include <algorithm>

#include "core/errors.h"
#include "core/tuning.h"
#include "platform/process.h"
#include "platform/system_files.h"

namespace fibril {

std::int64_t available_memory(const std::filesystem::path& root) {
  std::int64_t bytes = platform::physical_memory();
  if (const auto free = system_figure(root / "proc/meminfo", "MemAvailable:")) {
    bytes = (*free + system_figure(root / "proc/meminfo", "SwapFree:").value_or(0)) * 1024;
  }
  for (const auto& [folder, version] : control_groups(root, "memory")) {
    const auto stated = [stat = folder / "memory.stat"](std::string_view label) {
      return system_figure(stat, label);
    };
    // Cached files do not count as used. Shared memory, such as files in /dev/shm, does: the system
    // cannot drop it.
    const std::int64_t used = stated(version == 2 ? "anon" : "total_rss").value_or(0) +
                              stated(version == 2 ? "shmem" : "total_shmem").value_or(0);
    // Version 1 also reports the lowest limit of the ancestor groups, which a container hides.
    for (const auto limit :
         {system_figure(folder / (version == 2 ? "memory.max" : "memory.limit_in_bytes")),
          stated("hierarchical_memory_limit")}) {
      if (limit) bytes = std::min(bytes, *limit - used);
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
