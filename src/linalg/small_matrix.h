// The small dense matrices of a solver: projections, and coefficients of a basis.
#pragma once

#include <cstdint>
#include <vector>

namespace fibril::linalg {

/// A row-major matrix, whose cells start as zero.
class SmallMatrix {
 public:
  SmallMatrix(std::int64_t rows, std::int64_t columns)
      : rows_(rows), columns_(columns), cells_(rows * columns) {}
  static SmallMatrix identity(std::int64_t size);

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }

  double* operator[](std::int64_t row) { return cells_.data() + (row * columns_); }
  const double* operator[](std::int64_t row) const { return cells_.data() + (row * columns_); }

  friend SmallMatrix operator*(const SmallMatrix& a, const SmallMatrix& b);

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::vector<double> cells_;
};

struct SmallEigenpairs {
  std::vector<double> values;  ///< In no order.
  SmallMatrix vectors;         ///< With a row for each value.
};

/// All eigenpairs of a symmetric matrix, whose cells are not far larger than 1. O(size^3).
SmallEigenpairs eigenpairs_of(SmallMatrix symmetric);

}  // namespace fibril::linalg
