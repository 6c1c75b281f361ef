// How many threads Fibril may use. Results never depend on it.
#pragma once

namespace fibril {

/// Sets the count, from 1 to 1024, for the whole process.
void set_num_threads(int count);

/// The count last set. At first it is OpenMP's: OMP_NUM_THREADS, or else every usable core.
int get_num_threads();

}  // namespace fibril
