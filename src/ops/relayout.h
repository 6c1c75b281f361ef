// What the layout operations share.
#pragma once

#include "core/tensor.h"

namespace fibril {

/// Moves the entries to a layout with equally many cells.
Tensor relayout(const Tensor& tensor, Layout target, Order order = Order::row_major);

/// The tensor's level arrays at the widths that `layout` asks for, shared where they have them.
/// The layout must differ from the tensor's in nothing else.
std::vector<LevelArrays> levels_at_widths(const Tensor& tensor, const Layout& layout);

}  // namespace fibril
