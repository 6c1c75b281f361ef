// Any tensor as fibers, and fibers as a tensor in any format.
//
// The *split* is the number of outer levels. Most kernels split before the last level, where CSR,
// CSF and COO give their own arrays of coordinates and values.
#pragma once

#include "core/tensor.h"
#include "cpu/kernels/fibers.h"
#include "cpu/layout/entries/axis_entries.h"

namespace fibril::fibers {

/// The start of a fiber for each cell of the first `split` levels. This is free for CSR, takes a
/// pass over the fibers for CSF, and otherwise takes a pass over the entries. The tensor caches a
/// computed table that splits before the last level and has no more fibers than entries.
Array table_of(const Tensor& tensor, int split);

/// Only the fibers that the tensor stores, with their outer coordinates. At most
/// O(entries * levels).
Outline list_of(const Tensor& tensor, int split);

/// `table_of` if the plan can afford a table, and otherwise `list_of`.
Outline outline_of(const Tensor& tensor, int split);

/// The fibers of entries that agree on `axes`, which are the first columns of `entries`. Sorts
/// `entries`, unless the tensor already stores them in that order.
Outline outline_along(const Tensor& tensor, const Axes& axes, cpu::AxisEntries& entries);

/// Each entry's coordinates on the levels from `split` on.
std::vector<Array> inner_of(const Tensor& tensor, int split);

/// The tensor as fibers along its last level, at the cost of `outline_of`. The coordinates and
/// values are shared where the format allows. The tensor must have an axis.
Fibers fibers_of(const Tensor& tensor);

/// Whether `fibers_of` gives a table, and the tensor has neither blocks nor padding.
bool has_table(const Tensor& tensor);

/// Whether the table of `fibers_of` costs nothing, because the tensor stores it or has cached it.
bool has_table_at_hand(const Tensor& tensor);

/// The coordinates of each entry on the outer levels, which have these sizes.
/// O(fibers + entries * outer levels).
std::vector<Array> outer_of_entries(const Outline& outline, std::span<const std::int64_t> sizes);

/// A tensor with the layout `target`, from entries that are canonical for its levels and have a
/// column for each level. COO shares the columns, and other formats cost a change of layout.
Tensor tensor_of(std::vector<Array> columns, const Array& values, Layout target,
                 const Scalar& fill);

/// A tensor with the layout `target`, from fibers that run along its last level. O(fibers) from a
/// table to a tree such as CSR or CSF. Otherwise the entries are first listed as columns.
Tensor tensor_of(const Fibers& fibers, Layout target, const Scalar& fill);

}  // namespace fibril::fibers
