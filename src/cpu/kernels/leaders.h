// Finding the largest cells of one row, in a single pass over its cells.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "core/dtype.h"
#include "functions/ranking.h"

namespace fibril::fibers {

/// Some rows of a result, end to end.
struct RankedRows {
  std::vector<std::byte> inner;
  std::vector<std::byte> values;
};

/// The cells of a row that may yet be among its largest. Most cells fail one comparison with the
/// `floor`. The others are listed, and now and then the list is cut down and the floor is raised.
///
/// A `Score` is a float, a double, or an int64 that `IntegerScores` has made.
template <class Score>
class Leaders {
 public:
  /// The most cells that may be offered between two calls of `make_room`.
  static constexpr int batch = 64;

  Leaders(const RowRanking& ranking, std::int64_t extent);

  /// A score that is at most this floor cannot be kept, provided that its column is greater than
  /// every column offered so far.
  Score floor() const { return floor_; }
  /// Like `floor`, but for a cell in any column. It is lower, since such a cell may win a tie.
  Score floor_for_any_column() const { return loose_floor_; }

  /// Lists the cell if `counts`, without a branch.
  void offer(Score score, std::int64_t column, bool counts = true) {
    scores_[count_] = score;
    columns_[count_] = column;
    count_ += counts ? 1 : 0;
  }

  void make_room() {
    if (count_ >= capacity_) cut();
  }

  /// Appends the row's largest cells to `rows` in column order, and starts a new row. Returns the
  /// number of cells appended.
  std::int64_t finish(RankedRows& rows);

 private:
  using Cell = std::pair<std::int64_t, Score>;

  void cut();
  void round_new_cells();
  void keep_the_largest();
  void raise_floor(Score least);

  RowRanking ranking_;
  Dtype index_dtype_;
  std::int64_t capacity_;
  std::int64_t count_ = 0;
  std::int64_t rounded_ = 0;  // How many of the first cells are rounded, and known to qualify.
  Score lowest_;              // The floor of a new row.
  Score floor_;
  Score loose_floor_;
  std::vector<Score> scores_;
  std::vector<std::int64_t> columns_;
  std::vector<std::uint64_t> keys_;  // Room for selecting.
  std::vector<Cell> cells_;          // Room for sorting.
};

/// Maps integer sums to int64 scores. A sum wraps around in the result's dtype, so its low bits are
/// shifted to the top of the int64, where they compare as that dtype does.
struct IntegerScores {
  explicit IntegerScores(Dtype dtype)
      : shift(64 - (8 * itemsize(dtype))), flip(is_unsigned(dtype) ? std::uint64_t{1} << 63 : 0) {}

  std::int64_t of(std::uint64_t sum) const {
    return static_cast<std::int64_t>((sum << shift) ^ flip);
  }
  std::uint64_t sum_of(std::int64_t score) const { return (score ^ flip) >> shift; }

  int shift;
  std::uint64_t flip;
};

}  // namespace fibril::fibers
