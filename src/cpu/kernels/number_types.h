// The types that the products of fibers are compiled for.
#pragma once

#include <fibril/products.h>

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

/// The dtype that operands are cast to for a result of `dtype`. Booleans are counted in doubles,
/// which cannot wrap around to zero.
inline Dtype factor_dtype(Dtype dtype) {
  if (dtype == Dtype::bool_) return Dtype::float64;
  return dtype == Dtype::float32 ? dtype : wide_dtype(dtype);
}

inline NumberTypes number_types(Dtype dtype, Precision precision) {
  if (precision == Precision::fast && is_inexact(dtype) &&
      promote(dtype, Dtype::float32) == Dtype::float32) {
    return {Dtype::float32, Dtype::float32};
  }
  return {factor_dtype(dtype), wide_dtype(factor_dtype(dtype))};
}

/// Whether a multiplication and an addition may be fused. The product of two floats is exact as a
/// double, so fusing changes no bit of a double sum. Float32 sums do not promise exact bits.
template <class Value>
inline constexpr bool may_fuse = std::same_as<Value, float>;

}  // namespace fibril::fibers
