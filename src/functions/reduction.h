// What a reduction computes.
#pragma once

#include <fibril/scalar.h>

#include "core/natural.h"

namespace fibril {

enum class Reduction : std::uint8_t {
  sum,
  count,    ///< A sum of booleans, which must not wrap.
  entries,  ///< The number of stored entries, whatever their values.
  // The next two sum real numbers in float64, and require a fill of zero.
  magnitudes,
  squares,
  any,
  prod,
  min,
  max,
  argmin,
  argmax,
  mean,
  var,
  stddev,
};

struct FoldOptions {
  Reduction reduction;

  /// The number of cells in one group. The cells that are not stored hold the fill.
  Natural cells;
  Scalar fill;

  bool skip_nan = false;
  double ddof = 0;
};

/// Positions saturate at this value, which is the first that int64 cannot hold.
inline constexpr std::uint64_t position_limit = std::uint64_t{1} << 63;

}  // namespace fibril
