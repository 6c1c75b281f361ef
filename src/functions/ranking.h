// Which cells of each row a ranked product keeps.
#pragma once

#include <fibril/dtype.h>

#include <cstdint>
#include <optional>

namespace fibril {

/// The largest cells stay, ties go to the lower column, and NaN is the largest of all.
struct RowRanking {
  Dtype dtype;  ///< The dtype of the cells. Sums are rounded to it before they are compared.
  std::int64_t keep;
  std::optional<double> threshold;  ///< Cells below this value, and NaN, are dropped.
};

}  // namespace fibril
