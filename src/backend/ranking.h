// Keeping the largest cells of each row. These functions run only on the CPU.
#pragma once

#include <fibril/products.h>

#include <optional>

#include "core/tensor.h"
#include "functions/ranking.h"

namespace fibril::backend {

// In `multiply_ranked` and `rank_rows`, each tensor has the result's rank, and its last level is
// its last axis. `excluded` has the result's shape, and stores the cells that must not be kept.
// `ranking.keep` must be at least 1, and the result's shape must have cells. The result is stored
// in the order of its axes.

/// Multiplies matrices, or batches of matrices, and keeps the largest cells of each row. `a` has
/// the result's batch axes in full, and the batch axes of `b` may broadcast. Fills must be zero.
Tensor multiply_ranked(const Tensor& a, const Tensor& b, const std::optional<Tensor>& excluded,
                       const RowRanking& ranking, Precision precision, const Layout& target);

/// Keeps the largest cells of each row of `cells`, a row-major array of the target's shape.
Tensor rank_rows(const Array& cells, const std::optional<Tensor>& excluded,
                 const RowRanking& ranking, const Layout& target);

/// Each entry's rank within its fiber along the last level, as int64. The largest has rank 0.
Array ranks_in_fibers(const Tensor& tensor);

}  // namespace fibril::backend
