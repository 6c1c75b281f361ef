// What Linux says in /proc and /sys about this process's limits. Tests pass another `root`
// directory for these files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace fibril {

/// The number that follows `label` in a system file, or that opens the file if the label is empty.
std::optional<std::int64_t> system_figure(const std::filesystem::path& path,
                                          std::string_view label = "");

struct ControlGroup {
  std::filesystem::path folder;
  int version;  ///< The cgroup version, 1 or 2. The versions name their files differently.
};

/// The groups in which a controller, such as "cpu", may limit this process: its own, and all above.
std::vector<ControlGroup> control_groups(const std::filesystem::path& root,
                                         std::string_view controller);

}  // namespace fibril
