// Choosing a result's fill, and changing a tensor's. docs/computing.md states the rules.
#pragma once

#include <span>

#include "core/tensor.h"

namespace fibril {

/// If so, no cell holds the fill, which must then have no effect.
bool stores_every_cell(const Tensor& tensor);

/// The tensor with a fill of zero, if no cell holds its fill.
Tensor without_idle_fill(const Tensor& tensor);

/// For operations on the stored entries alone. Throws unless the unstored cells hold 0, NaN or
/// -inf, each of which says that nothing is there.
void require_fill_for_absence(const Tensor& tensor);

Scalar zero_of(Dtype dtype);

/// The value of most of these tensors' unstored cells, or zero if no value has a majority.
Scalar majority_fill(std::span<const Tensor> parts, Dtype dtype);

/// The fill of a join: the same, except that it stays zero if the first part holds that fill.
Scalar joined_fill(std::span<const Tensor> parts, Dtype dtype);

/// Every cell. They are shared if the tensor is stored so.
Array row_major_cells(const Tensor& tensor);

/// The same cells and entries with another fill, of any dtype. Unless the two are equal, the
/// unstored cells become entries.
Tensor refill(const Tensor& tensor, const Scalar& fill);
std::vector<Tensor> refill(std::vector<Tensor> tensors, const Scalar& fill);

}  // namespace fibril
