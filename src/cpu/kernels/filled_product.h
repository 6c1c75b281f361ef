// Products of a tensor whose fill is not zero. Its unstored cells lie in gaps between its entries,
// and each gap is summed from a few ready-made partial sums. Nothing is subtracted, so a huge value
// under an entry cannot swamp the small ones in the gaps.
#pragma once

#include <fibril/tensor.h>

namespace fibril::cpu {

/// The rows of a CSR matrix, fill and all, times row-major arrays of `width` columns. `cells` holds
/// one such array for each batch of `batch_rows` rows. All have one wide dtype.
/// O((rows + entries) * log(columns) * width).
Array multiply_filled_rows(const Tensor& matrix, std::int64_t batch_rows, const Array& cells,
                           std::int64_t width);

// In the rest, an axis of extent n has a binary tree of 2n nodes. Node n + i is the leaf for
// coordinate i, node k has the children 2k and 2k + 1, and node 1 is the root.

/// The matrix of nodes by coordinates. Leaf i stands for coordinates[i], which are int64 below
/// `extent`, and the matrix has weights[i] there for each node above that leaf. O(n log n).
Tensor members_of_nodes(const Array& coordinates, const Array& weights, std::int64_t extent);

/// A COO tensor as a sum of boxes, each of one value. The result has a node for each axis of each
/// box, and a fill of zero. O(entries * rank * log(extent)).
Tensor boxes_of(const Tensor& tensor);

}  // namespace fibril::cpu
