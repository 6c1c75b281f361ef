// Matrices that are prepared for many products, and three iterative solvers that run on them. All
// of it runs on the CPU, and no result depends on the number of threads.
#pragma once

#include <fibril/io.h>
#include <fibril/products.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

namespace fibril::linalg {
class Multiplier;
}

#pragma GCC visibility push(default)
namespace fibril {

/// A matrix in the layouts that multiply fastest, one for A @ x and one for A.T @ x. A `Prepared`
/// is immutable, and its copies share those layouts.
class Prepared {
 public:
  const Shape& shape() const;
  Dtype dtype() const;

  /// The size of both layouts, which is at most 2.5 times the matrix's.
  std::int64_t nbytes() const;

  /// The transpose, as a view that swaps the two layouts.
  Prepared transposed() const { return {backward_, forward_}; }

 private:
  friend class linalg::Multiplier;
  friend Prepared prepare(const Tensor& matrix, Precision precision);
  using Direction = std::shared_ptr<const linalg::Multiplier>;

  Prepared(Direction forward, Direction backward)
      : forward_(std::move(forward)), backward_(std::move(backward)) {}

  Direction forward_;
  Direction backward_;
};

/// Prepares a matrix for many products. The prepared matrix may add terms in another order than the
/// tensor does, so its products may round differently.
Prepared prepare(const Tensor& matrix, Precision precision = Precision::exact);

/// y = a @ x. As for a tensor, `x` and `y` are vectors or row-major matrices, and `y` must have the
/// product's dtype and must not overlap `x`.
void multiply_into(const Prepared& a, ArrayView x, MutableArrayView y);

/// The solvers compute in double precision. Their results are float32 or complex64 if their
/// operands are, and else float64 or complex128. A matrix that must be symmetric or Hermitian need
/// only be so to within rounding. Any NaN or infinity is refused.
namespace linalg {

/// A solver prepares a tensor for itself, so preparing it first only helps across several solves.
using Matrix = std::variant<Tensor, Prepared>;

struct CgOptions {
  std::optional<ArrayView> x0{};  ///< The first guess. By default, zero.
  /// The solver stops once norm(b - a @ x) <= max(rtol * norm(b), atol).
  double rtol = 1e-5;
  double atol = 0;
  std::optional<std::int64_t> maxiter{};   ///< By default, ten for each row.
  std::optional<Matrix> preconditioner{};  ///< An approximation to the inverse of the matrix.
  Progress progress{};
};

struct [[nodiscard]] Solution {
  Array x;
  bool has_converged;  ///< If not, the iterations ran out, or rounding stopped all progress.
  std::int64_t iterations;
  double residual;  ///< norm(b - a @ x), computed from `x` before it is rounded to its dtype.
};

/// Solves a @ x = b by conjugate gradients, for a symmetric matrix that is positive or negative
/// definite. Throws std::invalid_argument if the matrix turns out not to be definite.
Solution cg(const Matrix& a, ArrayView b, const CgOptions& options = {});

/// SciPy's "LM", "LA" and "SA".
enum class Which : std::uint8_t { largest_magnitude, largest, smallest };

struct EigshOptions {
  Which which = Which::largest_magnitude;
  /// The relative accuracy of the eigenvalues. Zero asks for the full precision of the dtype.
  double tol = 0;
  std::optional<std::int64_t> maxiter{};  ///< The most restarts. By default, ten for each row.
  /// The first vector of the starting block. The others are random.
  std::optional<ArrayView> v0{};
  Progress progress{};
};

struct Eigenpairs {
  Array values;    ///< In ascending order.
  Tensor vectors;  ///< Dense, with a column for each value.
};

/// Computes `k` eigenvalues of a symmetric matrix, each as often as it is repeated, and their
/// orthonormal vectors. Throws ConvergenceError if the restarts run out.
Eigenpairs eigsh(const Matrix& a, std::int64_t k = 6, const EigshOptions& options = {});

struct SvdsOptions {
  /// Subtracts each column's mean as PCA does, without forming the centred matrix.
  bool center = false;
  double tol = 0;
  std::optional<std::int64_t> maxiter{};
  Progress progress{};
};

struct SingularTriplets {
  Tensor u;   ///< Dense, with a column for each value.
  Array s;    ///< In descending order.
  Tensor vt;  ///< Dense, with a row for each value.
};

/// The largest singular values and their vectors. A value below about 1e-13 of the largest is not
/// told apart from zero.
SingularTriplets svds(const Matrix& a, std::int64_t k = 6, const SvdsOptions& options = {});

}  // namespace linalg
}  // namespace fibril
#pragma GCC visibility pop
