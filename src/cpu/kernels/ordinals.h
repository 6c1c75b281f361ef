// Unsigned numbers that sort as values do, so that one kernel orders every dtype.
#pragma once

#include <fibril/array.h>
#include <fibril/scalar.h>

#include <cstdint>

namespace fibril::cpu {

using Ordinal = std::uint64_t;

/// Equal values have equal ordinals. Those of different calls cannot be compared.
struct Ordinals {
  /// A kernel may read this far past the last.
  static constexpr int overrun = 16;

  Array of_values;
  Ordinal of_fill;
  Ordinal last_number;  ///< Any ordinal above it is a NaN's.
  Dtype wide;           ///< The widest dtype of the values' kind.
  Array sorted{};       ///< Of complex values, all of them and the fill.
};

enum class Ranking : std::uint8_t { ascending, descending, by_magnitude };

Ordinals ordinals_of(const Array& values, const Scalar& fill, Ranking ranking = Ranking::ascending);

/// The inverse, as the wide dtype, for some of the ascending ordinals.
Array values_of(const Array& some, const Ordinals& all);

}  // namespace fibril::cpu
