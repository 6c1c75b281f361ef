#include <fibril/elementwise.h>
#include <fibril/join.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/relayout.h"
#include "ops/result_format.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

/// Whether the fill is zero and all entries are finite. Otherwise the tensor's product with an
/// unstored zero of the other operand may not be zero.
bool has_only_finite_entries(const Tensor& tensor) {
  return backend::is_zero(tensor.fill_value()) &&
         !backend::holds_fill(backend::are_finite(tensor.data()), false);
}

/// The element-wise product with the operands' axes interleaved, so that it has the result's cells
/// in the result's order.
Tensor interleaved_product(const Tensor& a, const Tensor& b, int rank) {
  const Shape outer = with_rank(a.shape(), rank);
  const Shape inner = with_rank(b.shape(), rank);
  Shape left;
  Shape right;
  for (int axis = 0; axis < rank; ++axis) {
    left.insert(left.end(), {outer[axis], 1});
    right.insert(right.end(), {1, inner[axis]});
  }
  return relayout(a, {left, Format()}) * relayout(b, {right, Format()});
}

/// The Kronecker product with a fill of zero. Both operands must pass `has_only_finite_entries`.
Tensor kron_of_entries(const Tensor& a, const Tensor& b, const Layout& target) {
  const auto has_fibers = [&](const Tensor& operand) {
    return operand.ndim() == 2 && !is_on_gpu(operand) &&
           has_fibers_by(target.levels()[0].axis, layout_of(operand), operand.nnz());
  };
  if (has_fibers(a) && has_fibers(b) && kernel_for(target, a.nnz() * b.nnz()) == Kernel::fibers) {
    return backend::kronecker(a, b, target);
  }
  const Tensor product = interleaved_product(a, b, target.rank());
  return relayout_pruned(refill(product, zero_of(product.dtype())), target);
}

}  // namespace

Tensor kron(const Tensor& a, const Tensor& b) {
  return as_operation("kron", [&] {
    const int rank = std::max(a.ndim(), b.ndim());
    Shape shape = with_rank(a.shape(), rank);
    for (int axis = 0; const std::int64_t inner : with_rank(b.shape(), rank)) {
      shape[axis] = merged_extent(std::array{shape[axis], inner});
      ++axis;
    }
    const std::array pair{without_idle_fill(a), without_idle_fill(b)};
    if (std::ranges::all_of(pair, has_only_finite_entries)) {
      return in_compressed_format(pair, shape, [&](const Layout& target) {
        return kron_of_entries(pair[0], pair[1], target);
      });
    }
    const Tensor product = interleaved_product(a, b, rank);
    if (rank > 0 && layout_of(product).is_dense()) return relayout(product, dense_layout(shape));
    return in_compressed_format(pair, shape,
                                [&](const Layout& target) { return relayout(product, target); });
  });
}

}  // namespace fibril
