// Products of a tensor whose fill is not zero. The unstored cells lie in gaps between the entries,
// and each gap is summed from a few precomputed partial sums. Nothing is subtracted, so a huge
// dense value at an entry's position cannot swamp the small values in the gaps.
#pragma once

#include <fibril/tensor.h>

namespace fibril::cpu {

/// The product of a CSR matrix, including its fill, with row-major arrays of `width` columns.
/// `cells` holds one such array for each batch of `batch_rows` rows. The matrix, `cells` and the
/// row-major result have the same wide dtype. O((rows + entries) * log(columns) * width).
Array multiply_filled_rows(const Tensor& matrix, std::int64_t batch_rows, const Array& cells,
                           std::int64_t width);

// For the functions below, an axis of extent n has a binary tree of 2n nodes. Node n + i is the
// leaf for coordinate i, node k has the children 2k and 2k + 1, and node 1 is the root.

/// A matrix with a row for each node of a tree of n = coordinates.size() leaves, and `extent`
/// columns. Column coordinates[i] holds weights[i] in the rows of leaf i and of its ancestors.
/// `coordinates` is int64. O(n log n).
Tensor members_of_nodes(const Array& coordinates, const Array& weights, std::int64_t extent);

/// Writes a COO tensor as a sum of boxes, each of which holds one value throughout. The result has
/// an entry for each box, whose coordinate on each axis is a tree node, and a fill of zero.
/// O(entries * rank * log(extent)).
Tensor boxes_of(const Tensor& tensor);

}  // namespace fibril::cpu
