#include <fibril/elementwise.h>
#include <fibril/join.h>

#include "backend/backend.h"
#include "backend/cpu/simd/values.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

/// Otherwise its product with another's unstored zero is not zero.
bool has_only_finite_entries(const Tensor& tensor) {
  return cpu::is_zero(tensor.fill_value()) &&
         !cpu::holds_fill(cpu::are_finite(tensor.data()), false);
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
    if (has_only_finite_entries(a) && has_only_finite_entries(b)) {
      if (auto product = backend::kronecker(a, b, shape)) return *std::move(product);
    }
    return relayout(relayout(a, {left, Format()}) * relayout(b, {right, Format()}),
                    {shape, Format()});
  });
}

}  // namespace fibril
