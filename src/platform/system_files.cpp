#include "platform/system_files.h"

#include <fstream>
#include <string>

namespace fibril {

std::optional<std::int64_t> system_figure(const std::filesystem::path& path,
                                          std::string_view label) {
  std::ifstream file(path);
  std::string word;
  while (word != label && file >> word) {
  }
  std::int64_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

std::vector<ControlGroup> control_groups(const std::filesystem::path& root,
                                         std::string_view controller) {
  std::vector<ControlGroup> groups;
  std::ifstream file(root / "proc/self/cgroup");
  // A line is "4:cpu,cpuacct:/path" in version 1, and "0::/path" in version 2.
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    ControlGroup group{root / "sys/fs/cgroup", controllers.empty() ? 2 : 1};
    if (group.version == 1) {
      const std::string listed = ',' + std::string(controller) + ',';
      if ((',' + controllers + ',').find(listed) == std::string::npos) continue;
      std::error_code ignored;
      const bool has_own_mount = exists(group.folder / controllers, ignored);
      group.folder /= has_own_mount ? controllers : controller;
    }
    for (const auto& name : "." / std::filesystem::path(path).relative_path()) {
      group.folder /= name;
      groups.push_back(group);
    }
  }
  return groups;
}

}  // namespace fibril
