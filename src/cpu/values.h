// Casting, comparing and filling values.
#pragma once

#include <fibril/array.h>
#include <fibril/scalar.h>

#include <cstdint>

#include "core/buffer.h"
#include "core/parallel.h"

namespace fibril::cpu {

/// Writes a range of the elements as `dtype`, following NumPy's `astype`.
void cast_elements(ArrayView from, Range range, Dtype dtype, void* to);

/// A contiguous copy as `dtype`.
Array cast_array(ArrayView from, Dtype dtype);

Scalar cast_scalar(const Scalar& value, Dtype dtype);

/// Clears the flag of each of `count` values that equals the fill, as NaN equals NaN.
void unflag_fills(const void* values, const Scalar& fill, std::uint8_t* flags, std::int64_t count);

void fill_all(const Scalar& value, MutableArrayView to);

/// A new buffer that holds `value` throughout.
Buffer filled_buffer(const Scalar& value, std::int64_t size);

}  // namespace fibril::cpu
