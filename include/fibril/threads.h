// How many threads Fibril may use. Results never depend on the thread count.
#pragma once

#pragma GCC visibility push(default)
namespace fibril {

/// Sets the thread count, from 1 to 1024, for the whole process.
void set_num_threads(int count);

/// The current thread count. It defaults to OMP_NUM_THREADS if that is set, and otherwise to the
/// number of cores that the process may run on, within its control group's CPU quota.
int get_num_threads();

}  // namespace fibril
#pragma GCC visibility pop
