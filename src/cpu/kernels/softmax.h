// Functions of whole runs of values, which give a result for each value. Run r lies from starts[r]
// to starts[r + 1]. The values are float32 or float64, and so is `out`.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <span>

namespace fibril::cpu {

/// A run with a NaN or +infinity in it, or with only -infinity, becomes NaN throughout.
void softmax_of_runs(std::span<const std::int64_t> starts, const Array& values, void* out);

/// Each value becomes the sum of its run.
void totals_of_runs(std::span<const std::int64_t> starts, const Array& values, void* out);

}  // namespace fibril::cpu
