// Unsigned numbers that sort as values do, so that one kernel orders every dtype.
#pragma once

#include <fibril/array.h>
#include <fibril/scalar.h>

#include <cstdint>

namespace fibril::cpu {

using Ordinal = std::uint64_t;

/// Equal values have equal ordinals. Ordinals from different calls cannot be compared.
struct Ordinals {
  /// A kernel may read this many elements past the end of `of_values`.
  static constexpr int overrun = 16;

  Array of_values;
  Ordinal of_fill;
  Ordinal last_number;  ///< Any ordinal above this one stands for a NaN.
  Dtype wide;           ///< The widest dtype of the values' kind.
  Array sorted{};       ///< For complex values only: all the values and the fill, sorted.
};

enum class Ranking : std::uint8_t { ascending, descending, by_magnitude };

/// The ordinals of the values and of the fill. O(values), except that ordering complex values by
/// their parts takes a sort.
Ordinals ordinals_of(const Array& values, const Scalar& fill, Ranking ranking = Ranking::ascending);

/// Turns ordinals back into values of the wide dtype. `all` must be ranked ascending. O(some).
Array values_of(const Array& some, const Ordinals& all);

}  // namespace fibril::cpu
