// What becomes of a product's sums: adding up those of several chunks, and writing them out.
#pragma once

#include "backend/dense_product.h"
#include "core/buffer.h"
#include "core/function_ref.h"
#include "core/parallel.h"

namespace fibril::cpu {

/// Applies the destination's scales to the sums, and writes them to its cells from `first` on. May
/// modify `sums`. O(sums).
void write_sums(MutableArrayView sums, const Destination& result, std::int64_t first);

/// sums[i] += more[i].
void add_sums(MutableArrayView sums, const void* more);

/// Calls `work(chunk, sums)` for each chunk with its own zeroed sums, and sets `totals` to their
/// sum in chunk order. Only one array of sums for each thread is held at a time, and the result
/// does not depend on the number of threads. O(chunks * totals), besides the work.
void sum_chunks(int chunks, int threads, MutableArrayView totals,
                FunctionRef<void(int chunk, void* sums)> work);

}  // namespace fibril::cpu
