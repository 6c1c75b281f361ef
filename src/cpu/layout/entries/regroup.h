// The arithmetic of a reshape, on one tile.
#pragma once

#include <cstdint>
#include <span>

#include "core/tuning.h"
#include "cpu/simd/columns.h"

namespace fibril::cpu {

/// A column as one digit of a flat index.
struct Digit {
  Column* column;
  std::int64_t extent;
};

/// Joins the inputs into flat indices, and splits those into the outputs' rooms. The first digit on
/// either side is unbounded, so its extent is not used. `flat` needs 16 bytes for each entry.
void regroup(Arithmetic arithmetic, std::span<const Digit> inputs, std::span<const Digit> outputs,
             void* flat, std::int64_t count);

}  // namespace fibril::cpu
