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

/// Registers `reset` to run first in every child process that is forked from now on.
void call_in_forked_children(void (*reset)());

std::int64_t physical_memory();

/// The value of an environment variable, or nothing if it is not set.
std::optional<std::string> environment_variable(const char* name);

}  // namespace fibril::platform
