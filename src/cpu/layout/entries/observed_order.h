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

}  // namespace fibril::cpu
