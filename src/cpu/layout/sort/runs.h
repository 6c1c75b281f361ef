// Combining values that have been gathered by cell.
#pragma once

#include <fibril/create.h>

#include <optional>
#include <span>

namespace fibril::cpu {

/// Run r holds the values from starts[r] to starts[r + 1], in input order, and becomes to[r].
/// Returns the first run that the rule refuses, if any.
std::optional<std::int64_t> combine_runs(Dtype dtype, const void* values,
                                         std::span<const std::int64_t> starts, Duplicates rule,
                                         void* to);

}  // namespace fibril::cpu
