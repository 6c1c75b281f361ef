// The threads behind `parallel_for`. They sleep between jobs, since threads that spin take cores
// from NumPy's and from other processes.
#pragma once

#include <cstdint>

#include "core/function_ref.h"

namespace fibril::pool {

/// Runs tasks 0 to `count - 1` on the caller, and on up to `helpers` workers. They all take tasks
/// from one counter, so a worker that wakes late or cannot start delays nobody. A worker joins only
/// while fewer than `get_num_threads()` threads, callers included, are at work in the whole pool.
void run(std::int64_t count, int helpers, FunctionRef<void(std::int64_t)> task);

/// Whether this thread is running one of those tasks.
bool is_in_task();

}  // namespace fibril::pool
