// Hints and queries that only affect speed. They work on Linux, and other systems get fallbacks
// that mostly do nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fibril::platform {

using ThreadHandle = std::uintptr_t;

ThreadHandle this_thread();

/// Names the calling thread, for debuggers and profilers.
void name_thread(const char* name);

/// A set of cores. It is empty where the system will not tell, and `confine` then does nothing.
class Cores {
 public:
  /// The cores that the calling thread may run on.
  static Cores allowed();

  /// This set without the calling thread's current core, unless that would leave the set empty.
  Cores elsewhere() const;

  void confine(ThreadHandle thread) const;

  bool operator==(const Cores&) const = default;

 private:
  std::array<std::uint64_t, 16> bits_{};
};

/// How many cores the process may run on, or 0 if that is unknown.
int core_count();

/// How often the calling thread has been preempted by another thread.
std::int64_t times_displaced();

void prefer_huge_pages(void* start, std::size_t bytes);

}  // namespace fibril::platform
