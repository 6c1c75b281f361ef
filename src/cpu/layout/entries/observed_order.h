// Finding out how sorted entries of unknown origin are.
#pragma once

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

struct ObservedOrder {
  /// The entries never decrease in this many leading columns.
  int sorted_columns = 0;

  /// Whether the entries strictly increase, taking all columns together.
  bool is_canonical = false;
};

/// Stops at the first sign that even the first column is out of order.
ObservedOrder observe_order(const Entries& entries);

/// Whether the coordinates strictly increase between each pair of neighbouring positions, as in a
/// canonical CSR matrix. The positions must rise from 0 to the number of coordinates.
bool rises_within_segments(const Array& positions, const Array& coordinates);

}  // namespace fibril::cpu
