#include "platform/process.h"

#include <windows.h>

#include <exception>
#include <thread>

#include "platform/libraries.h"

namespace fibril::platform {

// Windows has no signals to block: it reports Ctrl-C on a thread of its own.
bool start_thread(void* (*run)(void*), void* argument) {
  try {
    std::thread(run, argument).detach();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

bool can_map(std::size_t bytes) {
  void* probe = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  return probe != nullptr && VirtualFree(probe, 0, MEM_RELEASE) != 0;
}

// Windows cannot fork.
void call_in_forked_children(void (* /*reset*/)()) {}

std::int64_t physical_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  return GlobalMemoryStatusEx(&status) != 0 ? static_cast<std::int64_t>(status.ullTotalPhys)
                                            : INT64_MAX;
}

// std::getenv reads a copy, which misses what Python's own C library has set.
std::optional<std::string> environment_variable(const char* name) {
  std::string value(GetEnvironmentVariableA(name, nullptr, 0), '\0');
  if (value.empty()) return std::nullopt;
  value.resize(GetEnvironmentVariableA(name, value.data(), static_cast<DWORD>(value.size())));
  return value;
}

void* cuda_driver_function(const char* name) {
  const HMODULE driver = GetModuleHandleW(L"nvcuda.dll");
  return driver == nullptr ? nullptr : reinterpret_cast<void*>(GetProcAddress(driver, name));
}

}  // namespace fibril::platform
