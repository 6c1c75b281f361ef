// What becomes of a product's sums: adding up those of several chunks, and writing them out.
#pragma once

#include "backend/dense_product.h"
#include "core/buffer.h"
#include "core/function_ref.h"
#include "core/parallel.h"

namespace fibril::cpu {

/// Writes the sums, which it may change, to the result's cells from `first` on.
void write_sums(MutableArrayView sums, const Destination& result, std::int64_t first);

/// sums[i] += more[i].
void add_sums(MutableArrayView sums, const void* more);

/// Calls `work(chunk, sums)` for each chunk with cleared sums of its own, and adds those up in
/// order. Only one set for each thread is held at a time, and the threads change no bit.
void sum_chunks(int chunks, int threads, MutableArrayView totals,
                FunctionRef<void(int chunk, void* sums)> work);

}  // namespace fibril::cpu
