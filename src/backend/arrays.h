// The whole-array steps that operations combine between their calls to backend.h. Only the CPU has
// them, so a new device adds its own here.
#pragma once

#include "backend/cpu/compute/functions.h"
#include "backend/cpu/compute/totals.h"
#include "backend/cpu/entries/integers.h"
#include "backend/cpu/entries/lists.h"
#include "backend/cpu/entries/packed_coordinates.h"
#include "backend/cpu/entries/random.h"
#include "backend/cpu/simd/values.h"

namespace fibril::backend {

// Scalars, which are always on the host
using cpu::cast_scalar, cpu::is_zero, cpu::same_value;

// Making and casting
using cpu::as_dtype, cpu::cast_array, cpu::cast_elements, cpu::filled_buffer, cpu::iota;
using cpu::derive_seed, cpu::random_distinct, cpu::random_integers, cpu::random_values;

// Looking through values
using cpu::commonest, cpu::count_equal, cpu::holds_fill, cpu::is_uniform, cpu::where_true;

// Indices
using cpu::add_with_carry, cpu::pick, cpu::unravel, cpu::wrap_indices;
using cpu::pack_coordinates, cpu::unpack_coordinates;

// Arithmetic
using cpu::are_finite, cpu::Binary, cpu::BinaryKernel, cpu::Destination, cpu::evaluate, cpu::select;
using cpu::Unary;

}  // namespace fibril::backend
