// Finding values among sorted ones, in the order that sorting gives them.
#pragma once

#include <span>

#include "core/numbers.h"

namespace fibril {

/// NaN comes after every number.
template <class T>
constexpr bool sorts_before(T a, T b) {
  return is_less(a, b) || (is_nan(b) && !is_nan(a));
}

/// The number of leading values that pass `test`, as with std::partition_point. All values that
/// pass must come first. O(log(values)), without a branch that depends on the values.
template <class T, class Test>
std::int64_t count_leading(std::span<const T> sorted, Test test) {
  if (sorted.empty()) return 0;
  std::int64_t first = 0;
  for (std::int64_t left = std::ssize(sorted); left > 1; left -= left / 2) {
    first += test(sorted[first + (left / 2) - 1]) ? left / 2 : 0;
  }
  return first + (test(sorted[first]) ? 1 : 0);
}

/// Calls `visit.operator()<T>()` with a type that holds and orders every value of the dtype.
template <class Visit>
decltype(auto) visit_ordered(Dtype dtype, Visit visit) {
  if (is_inexact(dtype) || dtype == Dtype::uint64) return visit_wide(dtype, visit);
  return visit.template operator()<std::int64_t>();
}

}  // namespace fibril
