// Refusing a sparse product that cannot fit, long before all of its entries are counted.
#pragma once

#include <cstdint>

#include "core/function_ref.h"

namespace fibril::cpu {

/// Throws OutOfMemory if a sample of the product's rows shows that the product cannot fit in
/// memory. `count_row` gives the number of entries in a row. The estimate errs low, so a product
/// that passes must still be counted. The sample is at most a sixteenth of the rows, and is skipped
/// if `most_entries`, an upper bound, is small.
void require_room_for_product(std::int64_t rows, double most_entries, int entry_bytes,
                              FunctionRef<std::int64_t(std::int64_t)> count_row);

}  // namespace fibril::cpu
