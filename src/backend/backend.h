// What operations ask of a back end. Each call goes to the tensor's device, and on the CPU to the
// kernel that the plan names. Arguments are already checked.
#pragma once

#include <fibril/create.h>
#include <fibril/products.h>
#include <fibril/stored.h>

#include <optional>
#include <span>

#include "backend/arrays.h"
#include "backend/sampling.h"
#include "core/tensor.h"
#include "functions/quantiles.h"
#include "functions/reduction.h"
#include "plan/region.h"

namespace fibril::backend {

// Assembly

/// The tensor of a caller's entries, on their device. The fill has the result's dtype, and stands
/// for the options' own, as the target does for their format.
Tensor build(const std::vector<ArrayView>& coords, ArrayView values, const Layout& target,
             const Scalar& fill, const FromCoordsOptions& options);

/// One more than the highest of some coordinates, on their device.
std::uint64_t upper_bound_of(ArrayView coordinates);

// Layout

/// Moves the entries to a layout with equally many cells, and with `prune` drops those that equal
/// the fill.
Tensor change_layout(const Tensor& tensor, Layout target, Order order, bool prune);

/// The entries that lie inside the target's shape, at the same coordinates.
Tensor crop(const Tensor& tensor, const Layout& target);

/// Every cell, row-major.
Array to_dense(const Tensor& tensor);
void to_dense(const Tensor& tensor, MutableArrayView cells);

/// Row-major cells of the tensor's shape, with its entries written over them. Nothing else may
/// share the array, since it is written in place.
Array write_over(const Array& cells, const Tensor& tensor);

/// The caller's cells that differ from the fill, cast to its dtype.
Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill);

/// Entries in any order, with a column of our own making for each axis. The first at a cell stays.
Tensor from_columns(std::vector<Array> columns, const Array& values, const Layout& target,
                    const Scalar& fill);

/// Checks the caller's levels, and sorts their entries if need be.
Tensor from_levels(const Layout& layout, const std::vector<LevelViews>& levels, ArrayView values,
                   const AssembleOptions& options);

struct Diagonal {
  std::int64_t offset;
  std::int64_t length;  ///< At least 1.
  Array values;         ///< One for each cell, or one for all.
};

/// The diagonals are in the order of their offsets, and have the dtype of `zero`, which is not
/// stored.
Tensor from_diagonals(std::span<const Diagonal> diagonals, const Layout& target,
                      const Scalar& zero);

/// One value for each entry, as one for each slot. Padding gets the fill.
Array spread_over_slots(const Tensor& tensor, const Array& values, const Scalar& fill);

// Selecting and joining

/// Where among the tensor's values a cell inside its shape is stored, or else -1.
std::int64_t find_slot(const Tensor& tensor, const std::int64_t* cell);

/// The value of a cell inside the shape of a tensor on the GPU.
Scalar fetch_cell(const Tensor& tensor, std::span<const std::int64_t> cell);

/// The region's cells, row-major, in a layout of as many.
Tensor select(const Tensor& tensor, const Region& region, Layout target);

/// The entries whose coordinate on the last axis exceeds that on the one before by `least` to
/// `most`.
Tensor band(const Tensor& tensor, std::int64_t least, std::int64_t most, const Layout& target);

/// The cells that lie `offset` further along `far` than along `near`. The target has the other
/// axes, and then that diagonal.
Tensor diagonal(const Tensor& tensor, int near, int far, std::int64_t offset, Layout target);

/// As COO, the copies of a COO tensor of the same rank throughout `shape`.
Tensor broadcast(const Tensor& tensor, const Shape& shape);

/// The tensors have the target's dtype and fill.
Tensor concatenate(std::span<const Tensor> tensors, int axis, Layout target);

/// Piece k lies from corners[k] on, and where pieces overlap their entries are summed. They have
/// the dtype and fill of the result.
Tensor place(std::span<const Tensor> pieces, std::span<const Shape> corners, const Layout& target,
             const Scalar& fill);

// Patterns. Results are in the order of the first argument's levels, unless they are COO, and
// have no padding.

/// The entries whose flag, of one byte, is not zero.
Tensor keep_flagged(const Tensor& tensor, const Array& flags);

/// The entries outside the region.
Tensor erase(const Tensor& tensor, const Region& region);

/// The entries at the cells that `cells`, of the same shape, does not store.
Tensor erase(const Tensor& tensor, const Tensor& cells);

/// The inverse of selecting a region that names no cell twice.
Tensor place_in_region(const Tensor& part, const Region& region, Layout target);

/// The entries of `top`, and those of `base` at other cells. Both have one order.
Tensor overlay(const Tensor& base, const Tensor& top);

/// A boolean tensor whose entries mark the cells that either stores. Both are in the layout's
/// order.
Tensor cells_of_either(const Tensor& a, const Tensor& b, const Layout& layout);

/// The same as COO for the cells that both store, once they are broadcast together.
Tensor cells_of_both(const Tensor& a, const Tensor& b);

// Computing

/// What `operand`, broadcast, holds at each entry of `cells`.
Array values_at(const Tensor& operand, const Tensor& cells);
Array values_at(const Tensor& operand, const std::vector<Array>& columns, std::int64_t count);

/// The same at a range of the row-major cells of a shape. It may share the operand's values.
Array values_in(const Tensor& operand, const Shape& shape, Range positions);

/// The same where the operand's entries are among the cells, and in their order.
Array line_up(const Tensor& operand, const Tensor& cells);

/// The function of two tensors of the target's shape and order, which have the kernel's dtypes.
Tensor merge(const BinaryKernel& kernel, const Tensor& left, const Tensor& right,
             const Layout& target);

/// One result of `dtype` for each cell of the `kept` axes, as COO with its axes in that order. They
/// must be in the order of their levels. No entry equals the fill.
Tensor reduce(const Tensor& tensor, const Axes& kept, const FoldOptions& options, Dtype dtype);

/// Reduces all but the first `kept` axes of a COO tensor, where each result stands for its own
/// number of cells. `cells` holds those numbers as int64, and broadcasts to the kept axes. The
/// result is COO, with an entry wherever the tensor has any, whatever the entry's value.
Tensor reduce_ragged(const Tensor& tensor, int kept, const Tensor& cells,
                     const FoldOptions& options, Dtype dtype);

/// The results of groups that have these numbers of cells, and store none of them.
Array reduce_unstored(const Array& cells, const FoldOptions& options, Dtype dtype);

/// The product of two or more dense factors at each entry of a mask that has some. Each factor has
/// all of the summed axes, or none. Sums are of a wide dtype or of float32, and are then cast.
Array sample_dense(const Tensor& mask, std::vector<SampledOperand> factors, Dtype sum,
                   Dtype result);

/// The same for two operands of which at most one is dense. Both have the summed axes, and the sums
/// are wide.
Samples sample_pair(const Tensor& mask, SampledOperand left, SampledOperand right, Dtype wide);

/// Both take a float32 or a float64 for each of the pattern's entries, and write another: the
/// softmax, or the sum, of those that differ from it only on that axis.
void softmax(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);
void fiber_totals(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);

/// Slice i of an axis goes to slice keys[i] of the target. The keys are int64, and the fill must
/// change no result.
Tensor reduce_by(const Tensor& tensor, int axis, const Array& keys, Reduction reduction,
                 Dtype dtype, Layout target);

/// As COO, the tensor with each coordinate of an axis replaced by its key, in an axis of that
/// extent. The old coordinate becomes one more axis, at the end.
Tensor split_by_keys(const Tensor& tensor, int axis, const Array& keys, std::int64_t extent);

/// The values, each divided by the norm of its fiber. Nothing unless the last level is that axis
/// and no value needs scaling first. The values are inexact, and the fill is zero.
std::optional<Array> normalize(const Tensor& tensor, int axis, double order);

// Along the last level, in a tensor that has no blocks. Results may have any format.

Tensor keep_largest(const Tensor& tensor, std::int64_t count, const KeepLargestOptions& options);
Tensor sort(const Tensor& tensor, bool descending);

/// For each of these cells, the place in its row of the one that sorting would put there.
Array argsort(const Array& cells, std::int64_t row_length, const Scalar& fill, bool descending);

/// The running sum, product or extreme. Combining the fill with itself must give the fill.
Tensor accumulate(const Tensor& tensor, Reduction reduction);

/// One or more ascending quantiles over the last few levels, which must have cells. The result is
/// COO, and may store its fill. It has an axis for the quantiles, and then the other levels' axes.
Tensor quantiles(const Tensor& tensor, int levels, const Quantiles& wanted);

// Products that have kernels over fibers. Unless the plan chooses those, the operation takes its
// general steps. Fills are zero.

/// Row-major rows of `width` cells, one for each cell of the axes that a product sums.
struct Rows {
  Array cells;
  std::int64_t width;
  bool meet_inner_axis;  ///< That is, the one along the tensor's fibers, and else all the others.
  Precision precision;
};

/// y = matrix @ x, where that is so little work that setting up would cost as much. False, with
/// nothing written, unless the matrix is small and CSR, and its sums are of the vectors' dtype.
bool multiply_small_matrix(const Tensor& matrix, ArrayView x, MutableArrayView y,
                           Precision precision);

bool can_multiply_rows(const Tensor& tensor);

/// The axis along the fibers of a tensor that can.
int inner_axis_of(const Tensor& tensor);

/// The result has one such row for each cell of the remaining axes, in the order of their levels.
void multiply_rows(const Tensor& tensor, const Rows& rows, const Destination& result);
Array multiply_rows(const Tensor& tensor, const Rows& rows, Dtype dtype);

std::optional<Tensor> multiply_matrices(const Tensor& a, const Tensor& b, const Layout& target);

/// The values must be finite, and the target is COO, CSR or CSC.
std::optional<Tensor> kronecker(const Tensor& a, const Tensor& b, Layout target);

}  // namespace fibril::backend
