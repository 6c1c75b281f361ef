// Choosing a result's fill, and changing a tensor's. docs/computing.md states the rules.
#pragma once

#include <span>

#include "core/tensor.h"

namespace fibril {

/// If so, no cell holds the fill, which must then have no effect.
bool stores_every_cell(const Tensor& tensor);

/// Whether a result costs little even if it stores every cell. Where the rules leave a choice, such
/// a result has the fill zero, which exports need.
bool is_small_result(const Shape& shape);

Scalar zero_of(Dtype dtype);

/// The fill for a result of `shape` that is made of these parts: the value of the most unstored
/// cells. The first part's wins a tie, and always if it is zero.
Scalar joined_fill(std::span<const Tensor> parts, Dtype dtype, const Shape& shape);

/// Every cell. They are shared if the tensor is stored so.
Array row_major_cells(const Tensor& tensor);

/// The same cells and entries with another fill, of any dtype. Unless the two are equal, the
/// unstored cells become entries.
Tensor refill(const Tensor& tensor, const Scalar& fill);
std::vector<Tensor> refill(std::vector<Tensor> tensors, const Scalar& fill);

}  // namespace fibril
