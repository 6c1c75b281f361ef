// Choosing a result's fill, and changing a tensor's. docs/computing.md states the rules.
#pragma once

#include <span>

#include "core/tensor.h"

namespace fibril {

/// Whether every cell is an entry. The fill of such a tensor must have no effect on any result.
bool stores_every_cell(const Tensor& tensor);

/// The tensor with its fill set to zero if it stores every cell, and otherwise unchanged.
Tensor without_idle_fill(const Tensor& tensor);

/// For operations on the stored entries alone. Throws unless the unstored cells hold 0, NaN or
/// -inf, each of which says that nothing is there.
void require_fill_for_absence(const Tensor& tensor);

Scalar zero_of(Dtype dtype);

/// The value of most of these tensors' unstored cells, or zero if no value has a majority.
Scalar majority_fill(std::span<const Tensor> parts, Dtype dtype);

/// The fill of a join of these tensors. It is zero if the first part has unstored cells and a fill
/// of zero, and otherwise `majority_fill`.
Scalar joined_fill(std::span<const Tensor> parts, Dtype dtype);

/// Every cell, in row-major order. Shares the tensor's values if they are already stored that way.
Array row_major_cells(const Tensor& tensor);

/// An equal tensor with another fill, cast to that fill's dtype. If the new fill differs from the
/// old one, the unstored cells become entries.
Tensor refill(const Tensor& tensor, const Scalar& fill);
std::vector<Tensor> refill(std::vector<Tensor> tensors, const Scalar& fill);

}  // namespace fibril
