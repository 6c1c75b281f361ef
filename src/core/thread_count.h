// How many threads to use until someone sets the count.
#pragma once

#include <filesystem>

namespace fibril {

inline constexpr int max_threads = 1024;

/// Returns OMP_NUM_THREADS, by which schedulers share out a machine. If that is unset, returns the
/// number of cores that the process may run on, within its control groups' quota. Tests pass
/// another `root` for the system's files.
int default_thread_count(const std::filesystem::path& root = "/");

}  // namespace fibril
