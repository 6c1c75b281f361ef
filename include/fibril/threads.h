// How many threads Fibril may use. Results never depend on it.
#pragma once

#pragma GCC visibility push(default)
namespace fibril {

/// Sets the count, from 1 to 1024, for the whole process.
void set_num_threads(int count);

/// The count last set. At first it is OMP_NUM_THREADS, or else the cores that the process may run
/// on, within its control group's CPU quota.
int get_num_threads();

}  // namespace fibril
#pragma GCC visibility pop
