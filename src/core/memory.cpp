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

/// The least room in a control group and those above it. Cached files do not count as used.
std::int64_t room_in_groups(SystemPath folder, const SystemPath& group, const char* limit_file,
                            std::string_view used_label, std::int64_t room) {
  for (const SystemPath& name : "." / group.relative_path()) {
    folder /= name;
    if (const auto limit = system_figure(folder / limit_file)) {
      room = std::min(room, *limit - system_figure(folder / "memory.stat", used_label).value_or(0));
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
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const SystemPath group = line.substr(line.rfind(':') + 1);
    if (line.starts_with("0::")) {
      bytes = room_in_groups(root / "sys/fs/cgroup", group, "memory.max", "anon", bytes);
    } else if (line.find(":memory:") != std::string::npos) {
      bytes = room_in_groups(root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes",
                             "total_rss", bytes);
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
