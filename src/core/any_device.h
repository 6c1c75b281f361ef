// Marks code that a GPU runs too. A constexpr function needs no mark.
#pragma once

#ifdef __CUDACC__
#define FIBRIL_KERNEL __host__ __device__
#else
#define FIBRIL_KERNEL
#endif
