// The largest cells of each row of a product, without the product.
#pragma once

#include <optional>

#include "cpu/kernels/fibers.h"
#include "cpu/kernels/number_types.h"
#include "functions/ranking.h"

namespace fibril::fibers {

/// For each row of a result, the columns that do not compete.
struct Exclusions {
  Fibers fibers;
  /// For each row, the number of its fiber in `fibers`, or -1 for none. Int32 or int64.
  Array fiber_of_row;
};

/// The cells of `multiply(left, right)` that the ranking keeps, with the same bits. Each coordinate
/// in `left` is the number of a fiber of `right`, or -1 for none. The values of both have the dtype
/// `types.value`, which is real.
///
/// O(multiplications + the entries of `left` for each window of columns). Each thread needs one
/// window of sums, of at most 1 MB.
Fibers multiply_ranked(const Fibers& left, const Fibers& right, NumberTypes types,
                       const std::optional<Exclusions>& excluded, const RowRanking& ranking);

/// The cells that the ranking keeps in each row of a dense, row-major array with `extent` columns.
/// O(cells).
Fibers rank_rows(const Array& cells, std::int64_t extent, const std::optional<Exclusions>& excluded,
                 const RowRanking& ranking);

}  // namespace fibril::fibers
