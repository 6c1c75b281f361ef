// Any tensor as fibers, and fibers as a tensor in any format.
//
// The *split* is the number of outer levels. Most kernels split before the last level, where CSR,
// CSF and COO give their own arrays of coordinates and values.
#pragma once

#include "core/tensor.h"
#include "cpu/kernels/fibers.h"
#include "cpu/layout/entries/axis_entries.h"

namespace fibril::fibers {

/// The start of a fiber for each cell of the first `split` levels. It is free for CSR, costs the
/// fibers for CSF, and else costs one pass. A tensor keeps a small table that it took work to find.
Array table_of(const Tensor& tensor, int split);

/// Only the fibers that the tensor stores, with their coordinates.
Outline list_of(const Tensor& tensor, int split);

/// The table if the plan can afford it, and else the list.
Outline outline_of(const Tensor& tensor, int split);

/// The fibers of entries that agree on `axes`, which are the first columns of `entries`. Those are
/// sorted here, unless they are stored in that order.
Outline outline_along(const Tensor& tensor, const Axes& axes, cpu::AxisEntries& entries);

/// Each entry's coordinates on the levels from `split` on.
std::vector<Array> inner_of(const Tensor& tensor, int split);

/// Split before the last level. The tensor must have an axis.
Fibers fibers_of(const Tensor& tensor);

/// Whether `fibers_of` gives a table, and the tensor has neither blocks nor padding.
bool has_table(const Tensor& tensor);

/// Whether that table costs nothing, since the tensor stores it or has kept it.
bool has_table_at_hand(const Tensor& tensor);

/// The coordinates of each entry on the outer levels, which have these sizes.
std::vector<Array> outer_of_entries(const Outline& outline, std::span<const std::int64_t> sizes);

/// The entries are canonical for the levels of `target`, and have a column for each.
Tensor tensor_of(std::vector<Array> columns, const Array& values, Layout target,
                 const Scalar& fill);

/// The fibers run along the target's last level.
Tensor tensor_of(const Fibers& fibers, Layout target, const Scalar& fill);

}  // namespace fibril::fibers
