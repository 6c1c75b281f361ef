#include <fibril/elementwise.h>
#include <fibril/join.h>

#include "core/errors.h"
#include "core/shape.h"
#include "ops/relayout.h"

namespace fibril {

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
    return relayout(relayout(a, {left, Format()}) * relayout(b, {right, Format()}),
                    {shape, Format()});
  });
}

}  // namespace fibril
