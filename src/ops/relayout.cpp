#include "ops/relayout.h"

#include <fibril/layout.h>

#include "backend/backend.h"
#include "plan/kernels.h"

namespace fibril {
Tensor relayout(const Tensor& tensor, Layout target, Order order) {
  return backend::change_layout(tensor, std::move(target), order, false);
}

Tensor relayout_pruned_if(bool prune, const Tensor& tensor, Layout target) {
  return backend::change_layout(tensor, std::move(target), Order::row_major, prune);
}

Tensor relayout_pruned(const Tensor& tensor, Layout target) {
  const bool has_fills = backend::holds_fill(tensor.storage().values(), tensor.fill_value());
  return relayout_pruned_if(has_fills, tensor, std::move(target));
}

Tensor in_order_of(const Tensor& tensor, const Layout& layout) {
  const bool fits = tensor.shape() == layout.shape() && layout.orders_like(layout_of(tensor));
  if (fits) return tensor;
  const bool has_fibers = kernel_for(layout, tensor.nnz()) == Kernel::fibers &&
                          is_worth_a_table(*fiber_count(layout), tensor.nnz());
  return relayout(tensor, has_fibers ? with_fiber_starts(layout) : layout.as_lists());
}

}  // namespace fibril
