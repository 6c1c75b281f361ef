// The basis grows by a block of vectors for each pass over the matrix, and is kept orthogonal in
// full. When it is full, it shrinks to its best Ritz vectors (Wu and Simon, 2000).
//
// A block of b random vectors reaches only b copies of a repeated value, but a narrow block needs
// the fewest products. So the search starts narrow, and as soon as it has seen a value b times, it
// starts again with a block that is twice as wide. Values that are close but distinct need a larger
// basis instead, so the basis doubles when the residuals stop falling.
#include "linalg/lanczos.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/dtype.h"
#include "core/errors.h"

namespace fibril::linalg {
namespace {

/// The `count` most wanted eigenpairs, the most wanted first. Their vectors are the columns of
/// `weights`.
struct BestPairs {
  BestPairs(const SmallEigenpairs& all, std::int64_t count, Which which)
      : weights(all.vectors.columns(), count) {
    std::vector<std::int64_t> order(all.values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t k) {
      if (which == Which::largest_magnitude) return -std::abs(all.values[k]);
      return which == Which::largest ? -all.values[k] : all.values[k];
    });
    for (std::int64_t j = 0; j < count; ++j) {
      values.push_back(all.values[order[j]]);
      for (std::int64_t i = 0; i < weights.rows(); ++i) weights[i][j] = all.vectors[order[j]][i];
    }
    for (const double value : all.values) norm = std::max(norm, std::abs(value));
  }

  std::vector<double> values;
  SmallMatrix weights;
  double norm = 0;  ///< The largest magnitude among all the values.
};

/// Writes `columns` into the projected matrix, from `first_row` down to the diagonal, and mirrors
/// them to keep the matrix symmetric.
void record(const SmallMatrix& columns, std::int64_t first_row, std::int64_t first_column,
            SmallMatrix& projection) {
  for (std::int64_t j = 0; j < columns.columns(); ++j) {
    for (std::int64_t i = first_row; i <= first_column + j; ++i) {
      projection[i][first_column + j] = projection[first_column + j][i] = columns[i][j];
    }
  }
}

/// One search for `count` real vectors, with one width of block.
class Lanczos {
 public:
  Lanczos(const EigenProblem& problem, std::int64_t count, std::int64_t width)
      : problem_(problem),
        count_(count),
        width_(width),
        length_(problem.rows * (is_complex(problem.dtype) ? 2 : 1)),
        kept_(count + std::max(count / 2, 2 * width)),
        size_(kept_ + (width * std::max(ceil_div(count, width), fewest_blocks_per_cycle))),
        basis_(problem.rows, problem.dtype, std::min(size_, length_) + width),
        before_(problem.dtype, problem.rows * width),
        after_(problem.dtype, problem.rows * width) {}

  /// Runs the search, and must be called only once. Returns nothing if the block proves too narrow.
  std::optional<RitzPairs> run(ProgressMeter& meter) {
    // A basis that would span nearly all of the space may as well span all of it.
    std::optional<BestPairs> best =
        size_ + (2 * width_) >= length_ ? solve_in_full() : iterate(meter);
    if (!best) return std::nullopt;
    basis_.combine(0, {0, best->weights.rows()}, best->weights);
    std::vector<std::int64_t> vectors(count_);
    std::iota(vectors.begin(), vectors.end(), 0);
    return RitzPairs{std::move(best->values), std::move(basis_), std::move(vectors)};
  }

 private:
  static constexpr std::int64_t fewest_blocks_per_cycle = 10;

  /// Sets a block of vectors to the operator times another.
  void multiply(Range from, std::int64_t to) {
    basis_.to_rows(from, problem_.scale_before, before_);
    problem_.multiply(before_, from.size(), after_);
    basis_.from_rows({to, to + from.size()}, problem_.scale_after, after_);
  }

  /// Projects the operator on a basis of the whole space.
  BestPairs solve_in_full() {
    constexpr std::int64_t step = 32;
    basis_.reserve(length_ + width_);
    basis_.randomize({0, length_});
    for (std::int64_t k = 0; k < length_; k += step)
      orthonormalize(basis_, {k, std::min(k + step, length_)});
    SmallMatrix projection(length_, length_);
    for (std::int64_t first = 0; first < length_; first += width_) {
      const Range block{first, std::min(first + width_, length_)};
      multiply(block, length_);
      record(basis_.dot_products({0, block.end}, {length_, length_ + block.size()}), 0, first,
             projection);
    }
    return {eigenpairs_of(projection), count_, problem_.which};
  }

  std::optional<BestPairs> iterate(ProgressMeter& meter) {
    basis_.randomize({0, width_});
    if (problem_.start)
      basis_.from_rows({0, 1}, scale_for(parts_of(problem_.start), "v0"), problem_.start);
    orthonormalize(basis_, {0, width_});
    projection_ = SmallMatrix(size_, size_);
    for (std::int64_t cycles = 0; cycles < problem_.most_restarts;) {
      const SmallMatrix overlaps = add_block();
      const bool is_full = used_ + width_ > size_;
      if (!is_full && !is_worth_a_look()) continue;

      const SmallEigenpairs all = ritz_pairs();
      BestPairs wanted(all, count_, problem_.which);
      norm_ = std::max(norm_, wanted.norm);
      if (may_lack_copies(wanted.values)) return std::nullopt;
      const double excess = worst_excess(wanted, overlaps);
      meter.report(excess);
      if (excess <= 1) return wanted;
      if (!is_full) continue;
      ++cycles;
      if (has_stalled(excess) && may_grow()) {
        if ((2 * size_) + (2 * width_) >= length_) return solve_in_full();
        grow();
      } else {
        restart({all, kept_, problem_.which});
      }
    }
    throw ConvergenceError(cat("the values have not converged after ", problem_.most_restarts,
                               " restarts; raise maxiter or tol"));
  }

  /// Multiplies the newest block by the operator, and orthonormalizes the products into the next
  /// block. Returns the coefficients of the products in the basis.
  SmallMatrix add_block() {
    const Range newest{used_, used_ + width_};
    multiply(newest, newest.end);
    // Overlaps with the vectors before `coupled_` are only rounding. They are taken out of the
    // block, but would keep the residuals from falling if they entered the projection.
    SmallMatrix overlaps = orthonormalize(basis_, {newest.end, newest.end + width_}, coupled_);
    record(overlaps, coupled_, newest.begin, projection_);
    coupled_ = newest.begin;
    used_ = newest.end;
    return overlaps;
  }

  void restart(const BestPairs& best) {
    basis_.combine(0, {0, used_}, best.weights);
    for (std::int64_t j = 0; j < width_; ++j) basis_.copy(kept_ + j, basis_, used_ + j);
    projection_ = SmallMatrix(size_, size_);
    for (std::int64_t j = 0; j < kept_; ++j) projection_[j][j] = best.values[j];
    coupled_ = 0;
    used_ = kept_;
  }

  bool has_stalled(double excess) {
    constexpr int patience = 24;
    if (excess > best_excess_ / 10) return ++idle_cycles_ >= patience;
    best_excess_ = excess;
    idle_cycles_ = 0;
    return false;
  }

  bool may_grow() const {
    constexpr std::int64_t ample = 256;
    return size_ < ample + (3 * count_) &&
           length_ * size_ * 8 * std::int64_t{sizeof(double)} < available_memory();
  }

  void grow() {
    kept_ *= 2;
    size_ *= 2;
    idle_cycles_ = 0;
    basis_.reserve(size_ + width_);
    record(std::exchange(projection_, SmallMatrix(size_, size_)), 0, 0, projection_);
  }

  /// Whether solving the small problem costs little beside one more block.
  bool is_worth_a_look() const { return used_ >= kept_ && 64 * used_ * used_ <= length_ * width_; }

  SmallEigenpairs ritz_pairs() const {
    SmallMatrix corner(used_, used_);
    for (std::int64_t i = 0; i < used_; ++i) std::copy_n(projection_[i], used_, corner[i]);
    return eigenpairs_of(std::move(corner));
  }

  double goal_for(double value) const {
    const double rounding = 0x1p-47 * std::sqrt(norm_ * std::max(norm_, problem_.deflated_norm));
    return std::max({problem_.tolerance * std::abs(value), rounding, 0x1p-400});
  }

  /// Whether some value was found so often that it may have more copies, which would be wanted.
  /// Values agree long before their vectors have converged, so this shows early.
  bool may_lack_copies(const std::vector<double>& values) const {
    return std::ranges::any_of(values, [&](double value) {
      const double blur = std::max(4 * goal_for(value), 0x1p-30 * std::abs(value));
      const auto is_copy = [&](double other) { return std::abs(other - value) <= blur; };
      return !is_copy(values.back()) && std::ranges::count_if(values, is_copy) >= width_;
    });
  }

  /// The largest ratio of a pair's residual to its goal. Only the last block's products reach
  /// outside the basis, so a residual is that part of them times the pair's weights on that block.
  double worst_excess(const BestPairs& pairs, const SmallMatrix& overlaps) const {
    double worst = 0;
    for (std::int64_t k = 0; k < count_; ++k) {
      double squares = 0;
      for (std::int64_t i = 0; i < width_; ++i) {
        double part = 0;
        for (std::int64_t j = 0; j < width_; ++j)
          part += overlaps[used_ + i][j] * pairs.weights[used_ - width_ + j][k];
        squares += part * part;
      }
      worst = std::max(worst, std::sqrt(squares) / goal_for(pairs.values[k]));
    }
    return worst;
  }

  const EigenProblem& problem_;
  std::int64_t count_;
  std::int64_t width_;
  std::int64_t length_;  // The real dimension of the space.
  std::int64_t kept_;    // How many vectors a restart keeps.
  std::int64_t size_;    // The most vectors that the operator is projected on.
  Basis basis_;
  Buffer before_;
  Buffer after_;
  SmallMatrix projection_{0, 0};
  std::int64_t used_ = 0;  // The vectors that have been multiplied. The newest block follows them.
  std::int64_t coupled_ = 0;  // The first vector that the newest block's products overlap.
  double norm_ = 0;
  double best_excess_ = std::numeric_limits<double>::infinity();
  int idle_cycles_ = 0;  // Cycles since the residuals last fell tenfold.
};

/// As a real problem, a complex one has each value twice: for a vector, and for that vector times
/// i. This function keeps the vectors that are not such multiples of earlier ones.
RitzPairs independent_half(const RitzPairs& doubled, const EigenProblem& problem) {
  RitzPairs half{{}, Basis(problem.rows, problem.dtype, 2 * problem.count), {}};
  const double least_new = 1 / std::sqrt(4.0 * static_cast<double>(problem.count));
  for (std::size_t k = 0; k < doubled.values.size() && std::ssize(half.values) < problem.count;
       ++k) {
    const std::int64_t next = 2 * std::ssize(half.values);
    half.basis.copy(next, doubled.basis, doubled.vectors[k]);
    if (orthonormalize(half.basis, {next, next + 1})[next][0] < least_new) continue;
    half.basis.set_turned(next + 1, next);
    half.values.push_back(doubled.values[k]);
    half.vectors.push_back(next);
  }
  return half;
}

}  // namespace

RitzPairs extreme_eigenpairs(const EigenProblem& problem) {
  const int copies = is_complex(problem.dtype) ? 2 : 1;
  const std::int64_t count = copies * problem.count;
  ProgressMeter meter(problem.progress);
  for (std::int64_t width = copies * std::min<std::int64_t>(problem.count, 2);; width *= 2) {
    std::optional<RitzPairs> pairs = Lanczos(problem, count, width).run(meter);
    if (!pairs) continue;
    meter.finish();
    return copies == 1 ? *std::move(pairs) : independent_half(*pairs, problem);
  }
}

}  // namespace fibril::linalg
