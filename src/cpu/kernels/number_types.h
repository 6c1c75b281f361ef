// The types that the products of fibers are compiled for.
#pragma once

#include "core/numbers.h"

namespace fibril::fibers {

/// Operands are float32 or of a wide dtype. Sums are wide too, unless they may be float32.
struct NumberTypes {
  Dtype value;
  Dtype sum;

  /// Calls `visit.operator()<Value, Sum>()`.
  template <class Visit>
  void visit(Visit visit) const {
    if (sum == Dtype::float32) return visit.template operator()<float, float>();
    if (value == Dtype::float32) return visit.template operator()<float, double>();
    visit_wide(sum, [&]<class Wide>() { visit.template operator()<Wide, Wide>(); });
  }
};

/// The product of two widened floats is exact, so fusing it with an addition changes no bit. Sums
/// that stay float32 have given up those bits.
template <class Value>
inline constexpr bool may_fuse = std::same_as<Value, float>;

}  // namespace fibril::fibers
