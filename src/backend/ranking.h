// Keeping the largest cells of each row. All of it runs on the CPU.
#pragma once

#include <fibril/products.h>

#include <optional>

#include "core/tensor.h"
#include "functions/ranking.h"

namespace fibril::backend {

// In both functions, each tensor has the result's rank, and its last level is its last axis.
// `excluded` has the result's shape, and stores the cells that do not compete. The ranking keeps at
// least one cell, and the result has some. It is stored in the order of its axes.

/// The ranked product of matrices, or of batches of them. `a` has all of the result's batches, and
/// those of `b` may broadcast. Fills are zero.
Tensor multiply_ranked(const Tensor& a, const Tensor& b, const std::optional<Tensor>& excluded,
                       const RowRanking& ranking, Precision precision, const Layout& target);

/// The same choice among the row-major cells of the target's shape.
Tensor rank_rows(const Array& cells, const std::optional<Tensor>& excluded,
                 const RowRanking& ranking, const Layout& target);

/// Each entry's place in its fiber along the last level, largest first, as int64.
Array ranks_in_fibers(const Tensor& tensor);

}  // namespace fibril::backend
