// The eigenproblem is solved as in Golub and Van Loan, "Matrix Computations", section 8.3:
// reflections make the matrix tridiagonal, and implicit QR steps make it diagonal. Every inner loop
// runs along a row and carries no sum, so that it vectorises and gives the same bits on any
// processor.
#include "linalg/small_matrix.h"

#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "core/interrupt.h"
#include "cpu/simd/vectorized.h"

namespace fibril::linalg {
namespace {

/// to += factor * from.
void add_scaled(double* __restrict to, double factor, const double* __restrict from,
                std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

/// Anything smaller has a square that may underflow, and is negligible.
constexpr double tiny = 0x1p-400;

class Tridiagonal {
 public:
  /// Row k of the matrix is left holding the unit vector of reflection k, past its diagonal.
  explicit Tridiagonal(SmallMatrix& matrix)
      : size_(matrix.rows()),
        diagonal_(size_),
        beside_(size_),
        basis_(SmallMatrix::identity(size_)) {
    std::vector<double> work(size_);
    for (std::int64_t k = 0; k < size_; ++k) {
      Interruption::poll();
      diagonal_[k] = matrix[k][k];
      if (k + 1 < size_) beside_[k] = reflect(matrix, k, work);
    }
    for (std::int64_t k = size_ - 2; k >= 0; --k) {
      const double* v = matrix[k] + k + 1;
      const std::int64_t count = size_ - k - 1;
      combine_rows(basis_, k + 1, v, work);
      for (std::int64_t i = 0; i < count; ++i)
        add_scaled(basis_[k + 1 + i] + k + 1, -2 * v[i], work.data(), count);
    }
    for (std::int64_t i = 0; i < size_; ++i) {
      for (std::int64_t j = 0; j < i; ++j) std::swap(basis_[i][j], basis_[j][i]);
    }
  }

  SmallEigenpairs diagonalize() {
    double largest = 0;
    for (std::int64_t i = 0; i < size_; ++i)
      largest = std::max(largest, std::abs(diagonal_[i]) + std::abs(beside_[i]));
    // A cell below the spacing of the diagonal's values cannot move a shift, and would never
    // shrink.
    const double negligible = std::max(0x1p-51 * largest, tiny);
    for (std::int64_t last = size_ - 1; last > 0;) {
      std::int64_t first = last;
      while (first > 0 && std::abs(beside_[first - 1]) > negligible) --first;
      if (first == last) {
        --last;
      } else {
        Interruption::poll();
        qr_step(first, last);
      }
    }
    return {std::move(diagonal_), std::move(basis_)};
  }

 private:
  /// work = v @ the block of the matrix from (first, first) on.
  void combine_rows(const SmallMatrix& matrix, std::int64_t first, const double* v,
                    std::vector<double>& work) const {
    std::ranges::fill(work, 0);
    for (std::int64_t i = first; i < size_; ++i)
      add_scaled(work.data(), v[i - first], matrix[i] + first, size_ - first);
  }

  /// Clears row and column k past their first cell beside the diagonal, and gives that cell.
  double reflect(SmallMatrix& matrix, std::int64_t k, std::vector<double>& work) const {
    const std::int64_t count = size_ - k - 1;
    double* v = matrix[k] + k + 1;
    const double norm = std::sqrt(std::inner_product(v, v + count, v, 0.0));
    const double beside = -std::copysign(norm, v[0]);
    const double length = std::sqrt(2 * norm * (norm + std::abs(v[0])));
    v[0] -= beside;
    for (double& cell : std::span(v, count)) cell = norm > tiny ? cell / length : 0;
    combine_rows(matrix, k + 1, v, work);
    add_scaled(work.data(), -std::inner_product(v, v + count, work.data(), 0.0), v, count);
    for (std::int64_t i = 0; i < count; ++i) {
      add_scaled(matrix[k + 1 + i] + k + 1, -2 * v[i], work.data(), count);
      add_scaled(matrix[k + 1 + i] + k + 1, -2 * work[i], v, count);
    }
    return beside;
  }

  /// Chases a bulge down the rows from `first` to `last`, with Wilkinson's shift.
  void qr_step(std::int64_t first, std::int64_t last) {
    const double half_gap = (diagonal_[last - 1] - diagonal_[last]) / 2;
    const double corner = beside_[last - 1] * beside_[last - 1];
    const double shift =
        diagonal_[last] -
        (corner / (half_gap + std::copysign(std::sqrt((half_gap * half_gap) + corner), half_gap)));
    double kept = diagonal_[first] - shift;
    double bulge = beside_[first];
    for (std::int64_t k = first; k < last; ++k) {
      const double length = std::sqrt((kept * kept) + (bulge * bulge));
      const double c = length > tiny ? kept / length : 1;
      const double s = length > tiny ? bulge / length : 0;
      if (k > first) beside_[k - 1] = length;
      const double mixed = (s * (diagonal_[k + 1] - diagonal_[k])) + (2 * c * beside_[k]);
      diagonal_[k] += s * mixed;
      diagonal_[k + 1] -= s * mixed;
      kept = beside_[k] = (c * mixed) - beside_[k];
      if (k + 1 < last) {
        bulge = s * beside_[k + 1];
        beside_[k + 1] *= c;
      }
      rotate(basis_[k], basis_[k + 1], c, s);
    }
  }

  void rotate(double* __restrict upper, double* __restrict lower, double c, double s) const {
    for (std::int64_t j = 0, count = size_; j < count; ++j) {
      const double above = upper[j];
      upper[j] = (c * above) + (s * lower[j]);
      lower[j] = (c * lower[j]) - (s * above);
    }
  }

  std::int64_t size_;
  std::vector<double> diagonal_;
  std::vector<double> beside_;  // Cell k joins rows k and k + 1.
  SmallMatrix basis_;           // Its rows are the vectors in which the matrix has this form.
};

}  // namespace

SmallMatrix SmallMatrix::identity(std::int64_t size) {
  SmallMatrix matrix(size, size);
  for (std::int64_t i = 0; i < size; ++i) matrix[i][i] = 1;
  return matrix;
}

SmallMatrix operator*(const SmallMatrix& a, const SmallMatrix& b) {
  SmallMatrix product(a.rows(), b.columns());
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    for (std::int64_t k = 0; k < a.columns(); ++k)
      add_scaled(product[i], a[i][k], b[k], b.columns());
  }
  return product;
}

SmallEigenpairs eigenpairs_of(SmallMatrix symmetric) {
  return cpu::vectorized([&] { return Tridiagonal(symmetric).diagonalize(); });
}

}  // namespace fibril::linalg
