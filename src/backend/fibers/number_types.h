// The types that the products of fibers are compiled for.
#pragma once

#include "core/numbers.h"

namespace fibril::fibers {

/// Calls `visit.operator()<Value, Wide>()`.
template <class Visit>
decltype(auto) visit_product_types(Dtype dtype, Visit visit) {
  if (dtype == Dtype::float32) return visit.template operator()<float, double>();
  return visit_wide(dtype, [&]<class Wide>() { return visit.template operator()<Wide, Wide>(); });
}

}  // namespace fibril::fibers
