// A matrix of dense blocks, such as BSR or BSC, as fibers whose entries are whole blocks.
#pragma once

#include "core/tensor.h"
#include "cpu/kernels/fibers.h"
#include "cpu/kernels/merge.h"

namespace fibril::fibers {

struct BlockShape {
  std::int64_t outer = 1;  ///< The extent across the fibers: a block's height in BSR.
  std::int64_t inner = 1;  ///< The extent along the fibers: a block's width in BSR.
  bool is_outer_major = true;

  std::int64_t cells() const { return outer * inner; }
  std::int64_t outer_stride() const { return is_outer_major ? inner : 1; }
  std::int64_t inner_stride() const { return is_outer_major ? 1 : outer; }
};

struct Blocks {
  Fibers grid;  ///< Its indices count blocks, but its values hold every cell of every block.
  BlockShape shape{};
};

/// Whether the tensor can be viewed as `Blocks`, which `has_block_fibers` decides.
bool has_blocks(const Tensor& tensor);

/// The tensor's own arrays, with its indices as int32. Requires `has_blocks(tensor)`.
Blocks blocks_of(const Tensor& tensor);
Tensor tensor_of(const Blocks& blocks, Layout target, const Scalar& fill);

/// The source without the blocks whose cells all equal `fill`. O(fibers + stored cells).
Blocks prune(const Blocks& source, const Scalar& fill);

/// The fibers in the range `chosen`, each with only its blocks in `window`. Both ranges count
/// blocks. O(chosen fibers + their stored cells).
Blocks gather(const Blocks& source, Range chosen, Range window);

/// A copy of fiber chosen[k] for each k. `chosen` is int64. Returns nothing if the result's cells
/// are too many for int32. O(fibers + cells of the result).
std::optional<Blocks> gather(const Blocks& source, const Array& chosen);

struct BlockSide {
  Fibers grid;
  Scalar fill;
  bool keeps_own;
};

/// `fibers::merge` for sides whose values are blocks of this shape. O(fibers + stored cells).
Blocks merge(const BlockSide& left, const BlockSide& right, BlockShape shape, Dtype dtype,
             MergeLoop loop);

/// Plain fibers with an entry for each cell of each block. O(fibers + entries of the result).
Fibers split_blocks(const Blocks& source);

/// Groups the entries of plain fibers into blocks, whose other cells get `fill`. The block shape
/// must divide the fibers' count and extent. Returns nothing if the result's cells are too many for
/// int32. O(fibers + cells of the result + the extent for each thread).
std::optional<Blocks> join_into_blocks(const Fibers& source, BlockShape shape, const Scalar& fill);

/// A diagonal as one fiber, whose coordinate k has the cell (outer + k, inner + k). O(length), plus
/// a binary search for each block that the diagonal crosses.
Fibers find_diagonal(const Blocks& source, std::int64_t outer, std::int64_t inner,
                     std::int64_t length);

BlockShape block_shape_of(const Layout& layout);

}  // namespace fibril::fibers
