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

/// The same, but shared if it has that dtype.
Array as_dtype(const Array& from, Dtype dtype);

Scalar cast_scalar(const Scalar& value, Dtype dtype);

/// Clears the flag of each of `count` values that equals the fill, as NaN equals NaN.
void unflag_fills(const void* values, const Scalar& fill, std::uint8_t* flags, std::int64_t count);

/// Whether the two are equal, as NaN equals NaN. They must have one dtype.
bool same_value(const Scalar& a, const Scalar& b);

inline bool is_zero(const Scalar& value) { return !cast_scalar(value, Dtype::bool_).as<bool>(); }

/// Whether any of the values equals the fill.
bool holds_fill(const Array& values, const Scalar& fill);

void fill_all(const Scalar& value, MutableArrayView to);

/// A new buffer that holds `value` throughout.
Buffer filled_buffer(const Scalar& value, std::int64_t size);

}  // namespace fibril::cpu
