// The changes of layout that operations share.
#pragma once

#include "core/tensor.h"

namespace fibril {

/// Moves the entries to a layout with equally many cells.
Tensor relayout(const Tensor& tensor, Layout target, Order order = Order::row_major);

/// The same, and with `prune` without the entries that equal the fill.
Tensor relayout_pruned_if(bool prune, const Tensor& tensor, Layout target);

/// The same for a computed result, which most often has none and can then stay as it is.
Tensor relayout_pruned(const Tensor& tensor, Layout target);

/// The tensor if its entries are in the order of the layout's, and else a copy that is, without
/// padding.
Tensor in_order_of(const Tensor& tensor, const Layout& layout);

/// The tensor with these values in its slots, and this fill.
Tensor with_slots(const Tensor& tensor, Array slots, const Scalar& fill);

/// The same with one value for each entry. They are shared if every slot is an entry.
Tensor with_entry_values(const Tensor& tensor, const Array& values, const Scalar& fill);

}  // namespace fibril
