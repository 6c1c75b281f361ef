// Functions of whole runs of values, which give a result for each value. Run r lies from starts[r]
// to starts[r + 1]. The values are float32 or float64, and so is `out`.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <span>

namespace fibril::cpu {

/// Writes the softmax of each run to `out`. A run with a NaN or +infinity in it, or with only
/// -infinity, becomes NaN throughout. O(runs + values).
void softmax_of_runs(std::span<const std::int64_t> starts, const Array& values, void* out);

/// Sets out[i] to the sum of the run that holds value i. O(runs + values).
void totals_of_runs(std::span<const std::int64_t> starts, const Array& values, void* out);

}  // namespace fibril::cpu
