// How many threads to use until someone sets the count.
#pragma once

#include <filesystem>

namespace fibril {

inline constexpr int max_threads = 1024;

/// OMP_NUM_THREADS, by which schedulers share out a machine. Without it, the cores that the process
/// may run on, within its control groups' quota. Tests give another root.
int default_thread_count(const std::filesystem::path& root = "/");

}  // namespace fibril
