// A matrix of dense blocks, such as BSR or BSC, as fibers whose entries are whole blocks.
#pragma once

#include "core/tensor.h"
#include "cpu/kernels/fibers.h"
#include "cpu/kernels/merge.h"

namespace fibril::fibers {

struct BlockShape {
  std::int64_t outer = 1;  ///< The extent across the fibers: a block's height in BSR.
  std::int64_t inner = 1;  ///< The extent along them.
  bool is_outer_major = true;

  std::int64_t cells() const { return outer * inner; }
  std::int64_t outer_stride() const { return is_outer_major ? inner : 1; }
  std::int64_t inner_stride() const { return is_outer_major ? 1 : outer; }
};

struct Blocks {
  Fibers grid;  ///< It counts blocks, but its values are all their cells.
  BlockShape shape{};
};

/// Whether the plan chooses fibers of blocks for the tensor, and its arrays are fit for them.
bool has_blocks(const Tensor& tensor);

Blocks blocks_of(const Tensor& tensor);
Tensor tensor_of(const Blocks& blocks, Layout target, const Scalar& fill);

/// Without the blocks whose cells all equal `fill`.
Blocks prune(const Blocks& source, const Scalar& fill);

/// A run of the fibers, and of each the blocks in a window.
Blocks gather(const Blocks& source, Range chosen, Range window);

/// Whole fibers, one for each of `chosen`, which are int64. Nothing if the cells are too many.
std::optional<Blocks> gather(const Blocks& source, const Array& chosen);

struct BlockSide {
  Fibers grid;
  Scalar fill;
  bool keeps_own;
};

/// `fibers::merge` for sides whose values are blocks of this shape.
Blocks merge(const BlockSide& left, const BlockSide& right, BlockShape shape, Dtype dtype,
             MergeLoop loop);

/// Plain fibers with an entry for each cell of each block.
Fibers split_blocks(const Blocks& source);

/// The reverse. The shape must divide the fibers' count and extent. Nothing if the cells are too
/// many.
std::optional<Blocks> join_into_blocks(const Fibers& source, BlockShape shape, const Scalar& fill);

/// One fiber, whose coordinate k has the cell (outer + k, inner + k).
Fibers find_diagonal(const Blocks& source, std::int64_t outer, std::int64_t inner,
                     std::int64_t length);

BlockShape block_shape_of(const Layout& layout);

}  // namespace fibril::fibers
