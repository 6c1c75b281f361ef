// The plan of a layout change. It depends on shapes and formats, never on entries.
#pragma once

#include <string>

#include "core/layout.h"
#include "plan/ordering.h"
#include "plan/remap.h"

namespace fibril {

struct LayoutPlan {
  Remap remap;
  Ordering ordering;

  /// Dense levels at the bottom take entries in any order, so disorder there needs no sort.
  bool sorts = false;

  /// How far the entries are sorted when they reach the target.
  Sorted sorted() const {
    return sorts || ordering.is_complete() ? Sorted::fully : Sorted::above_dense_levels;
  }
};

LayoutPlan plan_layout(const Layout& source, const Layout& target, Order order = Order::row_major);

/// The plan in words, one stage to a line.
std::string describe(const LayoutPlan& plan, const Layout& source, const Layout& target);

}  // namespace fibril
