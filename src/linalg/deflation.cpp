// The eigenvalues of a Gram matrix are squares, and span twice as many digits as the singular
// values do. One search cannot resolve values far below the largest. So the large pairs are
// projected out of the operator, and the search is repeated on what is left.
#include <algorithm>

#include "linalg/lanczos.h"

namespace fibril::linalg {
namespace {

/// Takes the first `count` vectors of a basis out of the columns of a row-major matrix.
void project_out(Basis& basis, std::int64_t count, const Buffer& rows, std::int64_t width) {
  const Range block{count, count + width};
  basis.reserve(block.end);
  basis.from_rows(block, 1, rows);
  const SmallMatrix overlaps = basis.dot_products({0, count}, block);
  SmallMatrix weights(block.end, width);
  for (std::int64_t j = 0; j < width; ++j) {
    for (std::int64_t i = 0; i < count; ++i) weights[i][j] = -overlaps[i][j];
    weights[count + j][j] = 1;
  }
  basis.combine(count, {0, block.end}, weights);
  basis.to_rows(block, 1, rows);
}

/// How many of a search's descending values another search would not improve.
std::int64_t count_resolved(const std::vector<double>& values, double largest) {
  const bool is_all_rounding = values.front() <= 0x1p-90 * largest;
  const auto is_resolved = [&](double value) { return value >= 0x1p-26 * values.front(); };
  return is_all_rounding ? std::ssize(values) : std::ranges::count_if(values, is_resolved);
}

}  // namespace

RitzPairs gram_eigenpairs(const EigenProblem& problem) {
  RitzPairs pairs = extreme_eigenpairs(problem);
  const double largest = pairs.values.front();
  if (count_resolved(pairs.values, largest) == problem.count) return pairs;

  // Each complex vector v is stored beside i * v, and later vectors must be orthogonal to both.
  const std::int64_t step = is_complex(problem.dtype) ? 2 : 1;
  RitzPairs found{{}, Basis(problem.rows, problem.dtype, step * problem.count), {}};
  const auto multiply_rest = [&](const Buffer& x, std::int64_t width, const Buffer& y) {
    project_out(found.basis, step * std::ssize(found.values), x, width);
    problem.multiply(x, width, y);
    project_out(found.basis, step * std::ssize(found.values), y, width);
  };
  const Progress unreported;
  while (true) {
    for (std::int64_t k = 0, count = count_resolved(pairs.values, largest); k < count; ++k) {
      const std::int64_t next = step * std::ssize(found.values);
      found.basis.copy(next, pairs.basis, pairs.vectors[k]);
      orthonormalize(found.basis, {next, next + 1});
      if (step == 2) found.basis.set_turned(next + 1, next);
      found.values.push_back(pairs.values[k]);
      found.vectors.push_back(next);
    }
    if (std::ssize(found.values) == problem.count) return found;
    pairs = extreme_eigenpairs({.rows = problem.rows,
                                .dtype = problem.dtype,
                                .multiply = multiply_rest,
                                .scale_before = problem.scale_before,
                                .scale_after = problem.scale_after,
                                .count = problem.count - std::ssize(found.values),
                                .which = Which::largest,
                                .tolerance = problem.tolerance,
                                .deflated_norm = largest,
                                .most_restarts = problem.most_restarts,
                                .start = {},
                                .progress = unreported});
  }
}

}  // namespace fibril::linalg
