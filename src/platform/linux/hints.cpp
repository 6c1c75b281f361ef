#include "platform/hints.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bit>

namespace fibril::platform {

ThreadHandle this_thread() { return std::bit_cast<ThreadHandle>(pthread_self()); }

void name_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

Cores Cores::allowed() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? std::bit_cast<Cores>(set) : Cores();
}

Cores Cores::elsewhere() const {
  auto others = std::bit_cast<cpu_set_t>(*this);
  if (const int here = sched_getcpu(); here >= 0) CPU_CLR(here, &others);
  return CPU_COUNT(&others) > 0 ? std::bit_cast<Cores>(others) : *this;
}

void Cores::confine(ThreadHandle thread) const {
  const auto set = std::bit_cast<cpu_set_t>(*this);
  // A refusal costs only speed.
  if (*this != Cores()) pthread_setaffinity_np(std::bit_cast<pthread_t>(thread), sizeof set, &set);
}

int core_count() {
  cpu_set_t set;
  const bool is_known = sched_getaffinity(getpid(), sizeof set, &set) == 0;
  return is_known ? CPU_COUNT(&set) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

std::int64_t times_displaced() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

void prefer_huge_pages(void* start, std::size_t bytes) { madvise(start, bytes, MADV_HUGEPAGE); }

}  // namespace fibril::platform
