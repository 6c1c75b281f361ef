// The threads, memory and environment of the process, as each system has them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fibril::platform {

/// Starts a thread that is never joined and takes no signals. False if there is no room for one.
bool start_thread(void* (*run)(void*), void* argument);

/// Whether the system would grant so many bytes now. Nothing is allocated from the heap to ask.
bool can_map(std::size_t bytes);

/// Has every child that is forked from now on call this first.
void call_in_forked_children(void (*reset)());

std::int64_t physical_memory();

/// Its value, if the process has this variable.
std::optional<std::string> environment_variable(const char* name);

}  // namespace fibril::platform
