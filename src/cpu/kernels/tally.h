// Counting values: the distinct ones, and those in each bin.
#pragma once

#include <fibril/array.h>
#include <fibril/shape.h>

namespace fibril::cpu {

/// Columns of coordinates that sort in the same order as the values that they stand for, and are
/// equal exactly where those values are equal.
struct ValueKeys {
  std::vector<Array> columns;
  Shape shape;
};

/// A key for each value. Without `equal_nan`, each NaN has a key of its own. O(values), except that
/// complex values take a sort.
ValueKeys keys_of_values(const Array& values, bool equal_nan);

/// The total weight of the values in each bin, as a wide dtype. A bin holds its left edge, and the
/// last holds both of its edges. Without weights, each value counts once. O(values) for bins of
/// equal widths, and else O(values * log(bins)).
Array tally_bins(const Array& values, const Array& weights, const Array& edges);

}  // namespace fibril::cpu
