// Casting, comparing and filling values.
#pragma once

#include <fibril/array.h>
#include <fibril/scalar.h>

#include <atomic>
#include <cstdint>

#include "core/buffer.h"
#include "core/numbers.h"
#include "core/parallel.h"

namespace fibril::cpu {

/// Writes a range of the elements as `dtype`, following NumPy's `astype`.
void cast_elements(ArrayView from, Range range, Dtype dtype, void* to);

/// A contiguous copy as `dtype`.
Array cast_array(ArrayView from, Dtype dtype);

/// Like `cast_array`, but returns `from` itself if it already has that dtype.
Array as_dtype(const Array& from, Dtype dtype);

/// Clears the flag of each of `count` values that equals the fill, counting NaN as equal to NaN.
void unflag_fills(const void* values, const Scalar& fill, std::uint8_t* flags, std::int64_t count);

std::int64_t count_non_fills(const void* values, const Scalar& fill, std::int64_t count);

/// Whether two scalars of the same dtype are equal, counting NaN as equal to NaN.
inline bool same_value(const Scalar& a, const Scalar& b) {
  return count_non_fills(a.data(), b, 1) == 0;
}

inline bool is_zero(const Scalar& value) { return !cast_scalar(value, Dtype::bool_).as<bool>(); }

/// Notes whether any result equals the fill. Checking results while they are still in cache saves a
/// later pass.
class FillWatch {
 public:
  explicit FillWatch(const Scalar& fill) : fill_(fill) {}

  /// Several threads may call this at once.
  void look_at(const void* values, std::int64_t count) {
    if (!has_seen_fill_ && count_non_fills(values, fill_, count) < count) has_seen_fill_ = true;
  }

  bool has_seen_fill() const { return has_seen_fill_; }

 private:
  Scalar fill_;
  std::atomic<bool> has_seen_fill_ = false;
};

/// Whether any of the values equals the fill.
bool holds_fill(const Array& values, const Scalar& fill);

std::int64_t count_equal(const Array& values, const Scalar& value);
/// Whether all the values have the same bits.
bool is_uniform(const Array& values);

void fill_all(const Scalar& value, MutableArrayView to);

/// A new buffer that holds `value` throughout.
Buffer filled_buffer(const Scalar& value, std::int64_t size);

}  // namespace fibril::cpu
