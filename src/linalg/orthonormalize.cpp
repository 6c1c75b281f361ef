// Block Gram-Schmidt with a Cholesky factor, repeated for as long as there is severe cancellation.
// A round reads the basis twice: once for all dot products, and once to subtract the projections
// and rescale.
#include <algorithm>
#include <cmath>

#include "linalg/basis.h"

namespace fibril::linalg {
namespace {

/// One round, which is planned from the dot products of the block with some earlier vectors, and
/// then with itself. The old block is those earlier vectors times the overlaps, plus the new block
/// times a triangular matrix.
class Round {
 public:
  explicit Round(SmallMatrix products)
      : factor_(std::move(products)), width_(factor_.columns()), earlier_(factor_.rows() - width_) {
    drop_negligible_overlaps();
    // What is left of a vector that nearly vanished is inexact, and would spoil the later vectors.
    // They are made orthogonal to it in the next round.
    std::vector<bool> is_reliable(width_);
    for (std::int64_t j = 0; j < width_; ++j) {
      const double whole = factor_[earlier_ + j][j];
      for (std::int64_t i = 0; i < j; ++i)
        factor_[earlier_ + i][j] = is_reliable[i] ? remainder(i, j) / factor_[earlier_ + i][i] : 0;
      // What cancels below this share is mostly rounding. The next round will see how much is left.
      const double left = std::max(remainder(j, j), 0x1p-40 * whole);
      factor_[earlier_ + j][j] = std::sqrt(left);
      is_reliable[j] = left > 0x1p-12 * whole;
      if (!(left > whole / 16)) cancelled_.push_back(j);
      for (std::int64_t i = j + 1; i < width_; ++i) factor_[earlier_ + i][j] = 0;
    }
  }

  /// The old block in terms of the earlier vectors and the new block.
  const SmallMatrix& factor() const { return factor_; }

  /// The vectors that lost so much of their length that they need another round.
  const std::vector<std::int64_t>& cancelled() const { return cancelled_; }

  /// The new block in terms of the earlier vectors and the old block.
  SmallMatrix weights() const {
    SmallMatrix weights(factor_.rows(), width_);
    for (std::int64_t row = 0; row < factor_.rows(); ++row) {
      for (std::int64_t j = 0; j < width_; ++j) {
        double weight =
            row < earlier_ ? -factor_[row][j] : static_cast<double>(row - earlier_ == j);
        for (std::int64_t i = 0; i < j; ++i) weight -= weights[row][i] * factor_[earlier_ + i][j];
        const double length = factor_[earlier_ + j][j];
        weights[row][j] = length > 0 ? weight / length : 0;
      }
    }
    return weights;
  }

 private:
  /// Most overlaps are little more than rounding. Ignoring those overlaps saves reading their
  /// vectors again.
  void drop_negligible_overlaps() {
    constexpr double negligible = 0x1p-47;
    for (std::int64_t j = 0; j < width_; ++j) {
      const double limit = negligible * std::sqrt(factor_[earlier_ + j][j]);
      for (std::int64_t i = 0; i < earlier_; ++i) {
        if (std::abs(factor_[i][j]) < limit) factor_[i][j] = 0;
      }
    }
  }

  /// The dot product of the block's vectors i and j, after removing their components along all
  /// vectors before i.
  double remainder(std::int64_t i, std::int64_t j) const {
    double product = factor_[earlier_ + i][j];
    for (std::int64_t k = 0; k < earlier_ + i; ++k) product -= factor_[k][i] * factor_[k][j];
    return product;
  }

  SmallMatrix factor_;
  std::int64_t width_;
  std::int64_t earlier_;
  std::vector<std::int64_t> cancelled_;
};

}  // namespace

SmallMatrix orthonormalize(Basis& basis, Range block, std::int64_t nearby) {
  const std::int64_t width = block.size();
  SmallMatrix overlaps(block.end, width);
  SmallMatrix triangle = SmallMatrix::identity(width);
  double largest = 0;
  while (true) {
    const Range sources{std::exchange(nearby, 0), block.end};
    const Round round(basis.dot_products(sources, block));
    basis.combine(block.begin, sources, round.weights());

    const SmallMatrix found = round.factor() * triangle;
    for (std::int64_t row = sources.begin; row < block.end; ++row) {
      for (std::int64_t j = 0; j < width; ++j) {
        const double cell = found[row - sources.begin][j];
        largest = std::max(largest, std::abs(cell));
        if (row < block.begin) overlaps[row][j] += cell;
        if (row >= block.begin) overlaps[row][j] = triangle[row - block.begin][j] = cell;
      }
    }
    if (round.cancelled().empty() && sources.begin == 0) return overlaps;
    // A vector's row of the triangle is what it adds to the old block. Each round in which the
    // vector cancels shrinks that, until the vector may be replaced without any loss.
    const auto is_negligible = [&](double cell) { return std::abs(cell) <= 0x1p-60 * largest; };
    for (const std::int64_t j : round.cancelled()) {
      if (!std::all_of(triangle[j], triangle[j] + width, is_negligible)) continue;
      basis.randomize({block.begin + j, block.begin + j + 1});
      std::fill_n(triangle[j], width, 0);
    }
  }
}

}  // namespace fibril::linalg
