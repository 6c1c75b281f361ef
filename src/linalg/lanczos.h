// The extreme eigenpairs of a symmetric operator, by a thick-restarted block Lanczos method.
#pragma once

#include <vector>

#include "core/function_ref.h"
#include "linalg/basis.h"
#include "linalg/solver.h"

namespace fibril::linalg {

struct EigenProblem {
  std::int64_t rows;
  Dtype dtype;  ///< The dtype of the vectors: float64 or complex128.

  /// Computes y = operator @ x, where `x` and `y` are row-major matrices of `width` columns.
  FunctionRef<void(const Buffer& x, std::int64_t width, const Buffer& y)> multiply;
  /// Vectors are scaled by these factors before and after each product. Together the factors must
  /// bring the operator's norm near 1.
  double scale_before;
  double scale_after;

  std::int64_t count;
  Which which;
  double tolerance;  ///< The bound on each residual, relative to its eigenvalue.
  /// The largest eigenvalue that was projected out of the operator. It raises the rounding errors.
  double deflated_norm = 0;
  std::int64_t most_restarts;
  Buffer start;  ///< The starting vector, which may be absent.
  const Progress& progress;
};

/// The wanted pairs, the most wanted first. The values are those of the scaled operator.
struct RitzPairs {
  std::vector<double> values;
  Basis basis;
  std::vector<std::int64_t> vectors;  ///< The number in the basis of each value's vector.
};

/// Throws ConvergenceError if the restarts run out.
RitzPairs extreme_eigenpairs(const EigenProblem& problem);

/// The largest pairs of a matrix times its transpose. Their square roots are accurate to within
/// rounding of the largest root.
RitzPairs gram_eigenpairs(const EigenProblem& problem);

}  // namespace fibril::linalg
