// The changes of layout that operations share.
#pragma once

#include "core/tensor.h"

namespace fibril {

/// Moves the entries to a layout with equally many cells.
Tensor relayout(const Tensor& tensor, Layout target, Order order = Order::row_major);

/// Like `relayout`. With `prune`, it also drops the entries that equal the fill.
Tensor relayout_pruned_if(bool prune, const Tensor& tensor, Layout target);

/// Like `relayout`, and drops the entries that equal the fill. It first checks for such entries,
/// because a computed result usually has none and then needs no copy.
Tensor relayout_pruned(const Tensor& tensor, Layout target);

/// The tensor itself if it already has the shape and the order of entries of `layout`. Otherwise a
/// copy in that order, without padding.
Tensor in_order_of(const Tensor& tensor, const Layout& layout);

}  // namespace fibril
