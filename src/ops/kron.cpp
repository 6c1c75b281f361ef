#include <fibril/elementwise.h>
#include <fibril/join.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

/// Otherwise its product with another's unstored zero is not zero.
bool has_only_finite_entries(const Tensor& tensor) {
  return backend::is_zero(tensor.fill_value()) &&
         !backend::holds_fill(backend::are_finite(tensor.data()), false);
}

}  // namespace

Tensor kron(const Tensor& a, const Tensor& b) {
  return as_operation("kron", [&] {
    const int rank = std::max(a.ndim(), b.ndim());
    const Shape outer = with_rank(a.shape(), rank);
    const Shape inner = with_rank(b.shape(), rank);
    Shape left;
    Shape right;
    Shape shape;
    for (int axis = 0; axis < rank; ++axis) {
      left.insert(left.end(), {outer[axis], 1});
      right.insert(right.end(), {1, inner[axis]});
      shape.push_back(merged_extent(std::array{outer[axis], inner[axis]}));
    }
    const bool keeps_zeros = has_only_finite_entries(a) && has_only_finite_entries(b);
    if (auto product = keeps_zeros ? backend::kronecker(a, b, shape) : std::nullopt)
      return *product;
    const Tensor product = relayout(a, {left, Format()}) * relayout(b, {right, Format()});
    if (!keeps_zeros || backend::is_zero(product.fill_value()))
      return relayout(product, {shape, Format()});
    // Two operands that store every cell have given their commonest product as the fill.
    return relayout_pruned(refill(product, zero_of(product.dtype())), {shape, Format()});
  });
}

}  // namespace fibril
