// What Linux can be told or asked, for speed alone. Other systems do without all of it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fibril::platform {

using ThreadHandle = std::uintptr_t;

ThreadHandle this_thread();

/// Names the calling thread, for debuggers and profilers.
void name_thread(const char* name);

/// A set of cores. It is empty where the system will not tell, and then confines nobody.
class Cores {
 public:
  /// Those that the calling thread may run on.
  static Cores allowed();

  /// Without the one that the calling thread is on, unless that would leave none.
  Cores elsewhere() const;

  void confine(ThreadHandle thread) const;

  bool operator==(const Cores&) const = default;

 private:
  std::array<std::uint64_t, 16> bits_{};
};

/// How many cores the process may run on, or 0 if that is unknown.
int core_count();

/// How often another thread has taken the calling one's core.
std::int64_t times_displaced();

void prefer_huge_pages(void* start, std::size_t bytes);

}  // namespace fibril::platform
