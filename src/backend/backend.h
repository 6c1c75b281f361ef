// What operations ask of a back end. Each call goes to the tensor's device, and on the CPU to the
// kernel that the plan names. Arguments are already checked.
#pragma once

#include <fibril/products.h>

#include <optional>
#include <span>

#include "backend/cpu/compute/functions.h"
#include "backend/cpu/compute/totals.h"
#include "core/tensor.h"
#include "functions/reduction.h"
#include "plan/region.h"

namespace fibril::backend {

// Layout

/// Moves the entries to a layout with equally many cells, and with `prune` drops those that equal
/// the fill.
Tensor change_layout(const Tensor& tensor, Layout target, Order order, bool prune);

/// Writes the entries into row-major cells that already hold the fill.
void write_entries(const Tensor& tensor, void* cells);

// Selecting and joining

/// The region's cells, row-major, in a layout of as many.
Tensor select(const Tensor& tensor, const Region& region, Layout target);

/// As COO, the entries whose coordinate on axis `columns` exceeds that on `rows` by `least` to
/// `most`.
Tensor band(const Tensor& tensor, int rows, int columns, std::int64_t least, std::int64_t most);

/// The cells that lie `offset` further along `far` than along `near`. The target has the other
/// axes, and then that diagonal.
Tensor diagonal(const Tensor& tensor, int near, int far, std::int64_t offset, Layout target);

/// The tensors have the target's dtype and fill.
Tensor concatenate(std::span<const Tensor> tensors, int axis, Layout target);

/// Piece k lies from corners[k] on, and where pieces overlap their entries are summed. They have
/// the dtype and fill of the result.
Tensor place(std::span<const Tensor> pieces, std::span<const Shape> corners, const Layout& target,
             const Scalar& fill);

// Computing

/// What `operand`, broadcast, holds at each entry of `cells`.
Array values_at(const Tensor& operand, const Tensor& cells);

/// The function of two tensors of the target's shape and order, which have the kernel's dtypes.
Tensor merge(const cpu::BinaryKernel& kernel, const Tensor& left, const Tensor& right,
             const Layout& target);

/// One result of `dtype` for each cell of the `kept` axes, as COO with its axes in that order. They
/// must be in the order of their levels. No entry equals the fill.
Tensor reduce(const Tensor& tensor, const Axes& kept, const FoldOptions& options, Dtype dtype);

// Products that have kernels over fibers. Unless the plan chooses those, the operation takes its
// general steps. Fills are zero.

/// Row-major rows of `width` cells, one for each cell of the axes that a product sums.
struct Rows {
  Array cells;
  std::int64_t width;
  bool meet_inner_axis;  ///< That is, the one along the tensor's fibers, and else all the others.
  Precision precision;
};

bool can_multiply_rows(const Tensor& tensor);

/// The axis along the fibers of a tensor that can.
int inner_axis_of(const Tensor& tensor);

/// The result has one such row for each cell of the remaining axes, in the order of their levels.
void multiply_rows(const Tensor& tensor, const Rows& rows, const cpu::Destination& result);
Array multiply_rows(const Tensor& tensor, const Rows& rows, Dtype dtype);

std::optional<Tensor> multiply_matrices(const Tensor& a, const Tensor& b, const Layout& target);

/// As COO. The values must be finite.
std::optional<Tensor> kronecker(const Tensor& a, const Tensor& b, const Shape& shape);

}  // namespace fibril::backend
