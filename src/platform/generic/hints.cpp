#include "platform/hints.h"

#include <thread>

namespace fibril::platform {

ThreadHandle this_thread() { return 0; }
void name_thread(const char* /*name*/) {}
Cores Cores::allowed() { return {}; }
Cores Cores::elsewhere() const { return *this; }
void Cores::confine(ThreadHandle /*thread*/) const {}
int core_count() { return static_cast<int>(std::thread::hardware_concurrency()); }
std::int64_t times_displaced() { return 0; }
void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

}  // namespace fibril::platform
