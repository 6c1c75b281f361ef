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

/// Builds a tensor from a caller's coordinates and values, on the device that holds them. `fill`
/// has the result's dtype. `fill` and `target` override the fill and the format in `options`.
Tensor build(const std::vector<ArrayView>& coords, ArrayView values, const Layout& target,
             const Scalar& fill, const FromCoordsOptions& options);

/// One more than the largest coordinate. Runs on the device that holds the coordinates.
std::uint64_t upper_bound_of(ArrayView coordinates);

// Layout

/// Moves the entries to a layout with equally many cells, and with `prune` drops those that equal
/// the fill.
Tensor change_layout(const Tensor& tensor, Layout target, Order order, bool prune);

/// The entries that lie inside the target's shape, at the same coordinates.
Tensor crop(const Tensor& tensor, const Layout& target);

/// The tensor as a dense row-major array.
Array to_dense(const Tensor& tensor);
void to_dense(const Tensor& tensor, MutableArrayView cells);

/// Writes the tensor's entries over `cells`, a row-major array of the tensor's shape, and returns
/// the result. `cells` may be written in place, so nothing else may share it.
Array write_over(const Array& cells, const Tensor& tensor);

/// Builds a tensor from the cells of a dense array that differ from `fill`. The cells are cast to
/// the dtype of `fill`.
Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill);

/// Builds a tensor from entries in any order, given as one column of coordinates for each axis. The
/// columns are trusted to be in range. Of several entries at one cell, the first is kept.
Tensor from_columns(std::vector<Array> columns, const Array& values, const Layout& target,
                    const Scalar& fill);

/// Builds a tensor from a caller's level arrays. Checks them, and sorts the entries if necessary.
Tensor from_levels(const Layout& layout, const std::vector<LevelViews>& levels, ArrayView values,
                   const AssembleOptions& options);

struct Diagonal {
  std::int64_t offset;
  std::int64_t length;  ///< At least 1.
  Array values;         ///< One value for each cell, or a single value for all cells.
};

/// Builds a matrix from diagonals, which must be sorted by offset and have the dtype of `zero`.
/// Values that equal `zero` are not stored.
Tensor from_diagonals(std::span<const Diagonal> diagonals, const Layout& target,
                      const Scalar& zero);

// The same entries in the same slots. Results share every array that does not change.

/// `target` may differ from the tensor's layout only in its index widths.
Tensor change_widths(const Tensor& tensor, Layout target);

/// The tensor with these values in its slots, and this fill. Pinned widths are not inherited.
Tensor with_slots(const Tensor& tensor, Array slots, const Scalar& fill);

/// Like `with_slots`, but takes one value for each entry.
Tensor with_entry_values(const Tensor& tensor, const Array& values, const Scalar& fill);

/// Like `with_slots`, with the tensor's own values and fill cast to `dtype`.
Tensor cast_values(const Tensor& tensor, Dtype dtype);

// Selecting and joining

/// The index of a cell in the tensor's array of values, or -1 if the cell is not stored. The cell
/// must lie inside the shape.
std::int64_t find_slot(const Tensor& tensor, const std::int64_t* cell);

/// Reads one cell of a tensor that is on the GPU. The cell must lie inside the shape.
Scalar fetch_cell(const Tensor& tensor, std::span<const std::int64_t> cell);

/// Selects the region's cells, and reshapes them in row-major order to `target`, which must have
/// equally many cells.
Tensor select(const Tensor& tensor, const Region& region, Layout target);

/// The entries for which `least <= column - row <= most`, where the row and the column are the
/// coordinates on the last two axes.
Tensor band(const Tensor& tensor, std::int64_t least, std::int64_t most, const Layout& target);

/// The cells whose coordinate on axis `far` exceeds their coordinate on axis `near` by `offset`.
/// The target has the other axes first, and the diagonal as its last axis.
Tensor diagonal(const Tensor& tensor, int near, int far, std::int64_t offset, Layout target);

/// Broadcasts a COO tensor to `shape`, which must have the tensor's rank. The result is COO.
Tensor broadcast(const Tensor& tensor, const Shape& shape);

/// The tensors must already have the result's dtype and fill.
Tensor concatenate(std::span<const Tensor> tensors, int axis, Layout target);

/// Places `pieces[k]` with its first cell at `corners[k]`, and sums entries where pieces overlap.
/// The pieces must already have the result's dtype and fill.
Tensor place(std::span<const Tensor> pieces, std::span<const Shape> corners, const Layout& target,
             const Scalar& fill);

// Patterns. Each result is either COO or stored in the order of the first argument's levels. No
// result has padding.

/// The entries whose flag is not zero. `flags` has one byte for each entry.
Tensor keep_flagged(const Tensor& tensor, const Array& flags);

/// The entries outside the region.
Tensor erase(const Tensor& tensor, const Region& region);

/// The entries of `tensor` at the cells that `cells` does not store. Both have the same shape.
Tensor erase(const Tensor& tensor, const Tensor& cells);

/// The inverse of `select`: moves the entries of `part` to their cells in the region's source
/// shape. The region must name no cell twice.
Tensor place_in_region(const Tensor& part, const Region& region, Layout target);

/// All entries of `top`, and the entries of `base` at the cells that `top` does not store. Both
/// tensors must store their entries in the same order.
Tensor overlay(const Tensor& base, const Tensor& top);

/// The union of two patterns, as a boolean tensor whose values carry no meaning. Both tensors must
/// store their entries in the order of `layout`.
Tensor cells_of_either(const Tensor& a, const Tensor& b, const Layout& layout);

/// The intersection of two patterns that are broadcast together, as a boolean COO tensor whose
/// values carry no meaning. Both tensors must have the same rank.
Tensor cells_of_both(const Tensor& a, const Tensor& b);

// Computing

/// The value of `operand`, after broadcasting, at each entry of `cells`. The second overload takes
/// `count` cells as columns of coordinates.
Array values_at(const Tensor& operand, const Tensor& cells);
Array values_at(const Tensor& operand, const std::vector<Array>& columns, std::int64_t count);

/// The values of `operand`, broadcast to `shape`, at a range of row-major positions. The result may
/// share memory with the operand.
Array values_in(const Tensor& operand, const Shape& shape, Range positions);

/// A faster `values_at`. Requires that `cells` stores every cell that `operand` stores, and in the
/// same order.
Array line_up(const Tensor& operand, const Tensor& cells);

/// Applies an element-wise function to two tensors. Both must have the target's shape and order of
/// entries, and the dtypes that the kernel takes.
Tensor merge(const BinaryKernel& kernel, const Tensor& left, const Tensor& right,
             const Layout& target);

/// Reduces over all axes but the `kept` ones, which must be listed in the order of their levels.
/// The result is COO, has its axes in that order, and stores no entry that equals its fill.
Tensor reduce(const Tensor& tensor, const Axes& kept, const FoldOptions& options, Dtype dtype);

/// Reduces all but the first `kept` axes of a COO tensor, where each result covers a different
/// number of cells. `cells` holds those numbers as int64, and broadcasts to the kept axes. The
/// result is COO, and has an entry for each group with any entries, whatever the entry's value.
Tensor reduce_ragged(const Tensor& tensor, int kept, const Tensor& cells,
                     const FoldOptions& options, Dtype dtype);

/// The result of reducing each of some groups that have no entries. `cells` holds the number of
/// cells in each group.
Array reduce_unstored(const Array& cells, const FoldOptions& options, Dtype dtype);

/// The product of two or more dense factors at each entry of `mask`, which must have entries. Each
/// factor has all of the summed axes, or none. Terms are added in `sum`, a wide dtype or float32,
/// and the totals are cast to `result`.
Array sample_dense(const Tensor& mask, std::vector<SampledOperand> factors, Dtype sum,
                   Dtype result);

/// The product of two operands at each entry of `mask`. At most one operand is dense, and both have
/// the summed axes. Terms are added in the dtype `wide`.
Samples sample_pair(const Tensor& mask, SampledOperand left, SampledOperand right, Dtype wide);

/// Both functions read a float32 or a float64 for each entry of `pattern`, and write one to `out`.
/// Entries that differ only in their coordinate on `axis` form a group. `softmax` writes each
/// entry's softmax within its group, and `fiber_totals` writes the sum of its group.
void softmax(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);
void fiber_totals(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);

/// Reduces slice i of `axis` into slice `keys[i]` of the target. The keys are int64. The tensor's
/// fill must have no effect on the reduction, as 0 has none on a sum.
Tensor reduce_by(const Tensor& tensor, int axis, const Array& keys, Reduction reduction,
                 Dtype dtype, Layout target);

/// Replaces each coordinate i on `axis` with `keys[i]`, and gives that axis the new `extent`. The
/// old coordinate moves to a new last axis. The result is COO.
Tensor split_by_keys(const Tensor& tensor, int axis, const Array& keys, std::int64_t extent);

/// The tensor's values, each divided by the norm of its fiber. Returns nullopt where the fast
/// kernel does not apply: for example, if `axis` is not the last level, or if some value needs
/// scaling first. Requires floating-point or complex values and a fill of zero.
std::optional<Array> normalize(const Tensor& tensor, int axis, double order);

// These functions work along the last level of a tensor that has no blocks. Their results may have
// any format.

Tensor keep_largest(const Tensor& tensor, std::int64_t count, const KeepLargestOptions& options);
Tensor sort(const Tensor& tensor, bool descending);

/// NumPy's `argsort` of each row of a dense row-major array.
Array argsort(const Array& cells, std::int64_t row_length, const Scalar& fill, bool descending);

/// The running sum, product or extreme. Combining the fill with itself must give the fill.
Tensor accumulate(const Tensor& tensor, Reduction reduction);

/// One or more quantiles, in ascending order, over the last `levels` levels, which must have cells.
/// The result is COO, and may store its fill. Its first axis runs over the quantiles, and the axes
/// of the other levels follow.
Tensor quantiles(const Tensor& tensor, int levels, const Quantiles& wanted);

// The commonest products, which need no planning. All fills must be zero. Any other product is a
// sequence of the steps in steps.h.

/// The dense operand of a product, row-major. It has a row of `width` cells for each cell of the
/// axes that the product sums over.
struct Rows {
  Array cells;
  std::int64_t width;
  /// True if the product sums over the inner axis, as A @ X does for CSR. False if it sums
  /// over all the other axes, as A.T @ X does.
  bool meet_inner_axis;
  Precision precision;
};

/// Multiplies a tensor by dense rows. The result has a row of `rows.width` cells for each cell of
/// the axes that are not summed, in the order of their levels. `kernel_for_rows` must name fibers.
void multiply_rows(const Tensor& tensor, const Rows& rows, const Destination& result);
Array multiply_rows(const Tensor& tensor, const Rows& rows, Dtype dtype);

/// The product of two sparse matrices, with no entry that is zero.
Tensor multiply_matrices(const Tensor& a, const Tensor& b, const Layout& target);

/// The Kronecker product of two matrices on the CPU, whose values are finite. The target is COO,
/// CSR or CSC, and both matrices must pass `has_fibers_by` for its first level.
Tensor kronecker(const Tensor& a, const Tensor& b, Layout target);

}  // namespace fibril::backend
