// The basis grows by a block of vectors for each pass over the matrix, and is kept orthogonal in
// full. When it is full, it shrinks to its best Ritz vectors (Wu and Simon, 2000).
//
// A block of b random vectors reaches only b copies of a repeated value. So if a value is found b
// times, the search starts again with a wider block.
#include "linalg/lanczos.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dtype.h"
#include "core/errors.h"

namespace fibril::linalg {
namespace {

/// The first few of some pairs, the most wanted first. Their vectors are the columns of `weights`.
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

std::int64_t knob(const char* name, std::int64_t usual) {
  return getenv(name) ? atoi(getenv(name)) : usual;
}

/// One search for `count` real vectors, with one width of block.
class Lanczos {
 public:
  Lanczos(const EigenProblem& problem, std::int64_t count, std::int64_t width, ProgressMeter& meter)
      : problem_(problem),
        meter_(meter),
        count_(count),
        width_(width),
        kept_(count + std::max(count * knob("KEEP", 50) / 100, 2 * width)),
        size_(kept_ +
              (width * std::max<std::int64_t>(ceil_div(count * knob("GROW", 100) / 100, width),
                                              knob("STEPS", 8)))),
        length_(problem.rows * (is_complex(problem.dtype) ? 2 : 1)),
        basis_(problem.rows, problem.dtype, std::min(size_, length_) + width),
        before_(problem.dtype, problem.rows * width),
        after_(problem.dtype, problem.rows * width) {}

  /// Whether the basis would span so much of the space that all of it is taken instead.
  bool is_exhaustive() const { return size_ + (2 * width_) >= length_; }

  RitzPairs run() {
    BestPairs best = is_exhaustive() ? solve_in_full() : iterate();
    best.values.resize(count_);
    std::vector<std::int64_t> vectors(count_);
    std::iota(vectors.begin(), vectors.end(), 0);
    return {std::move(best.values), std::move(basis_), std::move(vectors)};
  }

  /// Whether some value was found so often that it may have more copies, which would be wanted.
  bool may_lack_copies(const std::vector<double>& values) const {
    if (is_exhaustive()) return false;
    return std::ranges::any_of(values, [&](double value) {
      const auto is_copy = [&](double other) {
        return std::abs(other - value) <= 64 * goal_for(value);
      };
      return !is_copy(values.back()) && std::ranges::count_if(values, is_copy) >= width_;
    });
  }

 private:
  /// Sets a block of vectors to the operator times another.
  void multiply(Range from, std::int64_t to) {
    basis_.to_rows(from, problem_.scale_before, before_);
    problem_.multiply(before_, from.size(), after_);
    basis_.from_rows({to, to + from.size()}, problem_.scale_after, after_);
  }

  BestPairs solve_in_full() {
    basis_ = Basis(problem_.rows, problem_.dtype, length_ + width_);
    basis_.randomize({0, length_});
    for (std::int64_t k = 0; k < length_; k += 32)
      orthonormalize(basis_, {k, std::min(k + 32, length_)});
    SmallMatrix projection(length_, length_);
    for (std::int64_t first = 0; first < length_; first += width_) {
      const Range block{first, std::min(first + width_, length_)};
      multiply(block, length_);
      record(basis_.dot_products({0, block.end}, {length_, length_ + block.size()}), first,
             projection);
    }
    BestPairs best(eigenpairs_of(projection), count_, problem_.which);
    basis_.combine(0, {0, length_}, best.weights);
    return best;
  }

  /// Enters the overlaps of some columns of the operator's products, and their mirror image.
  static void record(const SmallMatrix& overlaps, std::int64_t first, SmallMatrix& projection) {
    for (std::int64_t j = 0; j < overlaps.columns(); ++j) {
      for (std::int64_t i = 0; i <= first + j; ++i)
        projection[i][first + j] = projection[first + j][i] = overlaps[i][j];
    }
  }

  BestPairs iterate() {
    basis_.randomize({0, width_});
    if (problem_.start)
      basis_.from_rows({0, 1}, scale_for(parts_of(problem_.start), "v0"), problem_.start);
    orthonormalize(basis_, {0, width_});
    SmallMatrix projection(size_, size_);
    for (std::int64_t restarts = 0, used = 0; restarts < problem_.most_restarts; ++restarts) {
      for (const std::int64_t fresh = used; used < size_; used += width_) {
        if (used + width_ > size_) break;
        const Range next{used + width_, used + (2 * width_)};
        multiply({used, next.begin}, next.begin);
        const SmallMatrix overlaps =
            orthonormalize(basis_, next, used == fresh ? 0 : used - width_);
        record(overlaps, used, projection);
        const bool is_full = next.end > size_;
        if (!is_full && !is_worth_a_look(next.begin)) continue;

        const BestPairs best = ritz_pairs(projection, next.begin, kept_);
        const double excess = worst_excess(best, overlaps);
        meter_.report(excess);
        if (excess <= 1) {
          if (getenv("SHOW"))
            fprintf(stderr, "width %ld size %ld restarts %ld steps %ld\n", width_, size_, restarts,
                    steps_);
          BestPairs wanted = ritz_pairs(projection, next.begin, count_);
          basis_.combine(0, {0, next.begin}, wanted.weights);
          return wanted;
        }
        if (!is_full) continue;
        basis_.combine(0, {0, next.begin}, best.weights);
        for (std::int64_t j = 0; j < width_; ++j) basis_.copy(kept_ + j, basis_, next.begin + j);
        projection = SmallMatrix(size_, size_);
        for (std::int64_t j = 0; j < kept_; ++j) projection[j][j] = best.values[j];
        break;
      }
      used = kept_;
    }
    throw ConvergenceError(cat("the values have not converged after ", problem_.most_restarts,
                               " restarts; raise maxiter or tol"));
  }

  /// Whether solving the small problem costs little beside one more block.
  bool is_worth_a_look(std::int64_t used) const {
    ++steps_;
    return used >= kept_ && 16 * used * used <= length_ * width_ / 4;
  }

  BestPairs ritz_pairs(const SmallMatrix& projection, std::int64_t used, std::int64_t count) {
    SmallMatrix corner(used, used);
    for (std::int64_t i = 0; i < used; ++i) std::copy_n(projection[i], used, corner[i]);
    BestPairs best(eigenpairs_of(std::move(corner)), count, problem_.which);
    norm_ = std::max(norm_, best.norm);
    return best;
  }

  double goal_for(double value) const {
    const double resolution = real_dtype(problem_.precision) == Dtype::float32 ? 0x1p-24 : 0x1p-47;
    return std::max({problem_.tolerance * std::abs(value), resolution * norm_, 0x1p-400});
  }

  /// The largest ratio of a wanted pair's residual to its goal. Only the last block's products
  /// reach outside the basis, so a residual is that part of them times the pair's weights on that
  /// block.
  double worst_excess(const BestPairs& best, const SmallMatrix& overlaps) const {
    const std::int64_t used = best.weights.rows();
    double worst = 0;
    for (std::int64_t k = 0; k < count_; ++k) {
      double squares = 0;
      for (std::int64_t i = 0; i < width_; ++i) {
        double part = 0;
        for (std::int64_t j = 0; j < width_; ++j)
          part += overlaps[used + i][j] * best.weights[used - width_ + j][k];
        squares += part * part;
      }
      worst = std::max(worst, std::sqrt(squares) / goal_for(best.values[k]));
    }
    return worst;
  }

  const EigenProblem& problem_;
  ProgressMeter& meter_;
  std::int64_t count_;
  std::int64_t width_;
  std::int64_t kept_;    // How many vectors a restart keeps.
  std::int64_t size_;    // The most vectors that the operator is projected on.
  std::int64_t length_;  // The real dimension of the space.
  Basis basis_;
  Buffer before_;
  Buffer after_;
  double norm_ = 0;
  mutable std::int64_t steps_ = 0;
};

/// As a real problem, a complex one has each value twice: for a vector, and for that vector times
/// i. This keeps the vectors that are not such multiples of earlier ones.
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
  for (std::int64_t width = copies * std::min<std::int64_t>(problem.count, knob("WIDTH", 4));;
       width *= 2) {
    Lanczos search(problem, count, width, meter);
    RitzPairs pairs = search.run();
    if (search.may_lack_copies(pairs.values)) continue;
    meter.finish();
    return copies == 1 ? std::move(pairs) : independent_half(pairs, problem);
  }
}

}  // namespace fibril::linalg
