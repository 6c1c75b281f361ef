// Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). Besides its product, an
// iteration makes three passes over the vectors, and a diagonal preconditioner is applied within
// them.
#include <fibril/diagonals.h>
#include <fibril/layout.h>

#include <array>
#include <cmath>
#include <limits>

#include "core/errors.h"
#include "cpu/simd/registers.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"
#include "linalg/solver.h"

namespace fibril::linalg {
namespace {

using Lanes = cpu::Register<double, 4>::Type;

/// A vector of float64 or complex128, with zeros after it up to a whole number of steps.
class PaddedVector {
 public:
  static constexpr std::int64_t step = 2;  ///< In registers.

  PaddedVector(Dtype dtype, std::int64_t length)
      : buffer_(Buffer::zeroed(dtype, length + (4 * step))), length_(length) {}

  std::int64_t registers() const {
    return ceil_div(length_ * buffer_.width(), step * sizeof(Lanes)) * step;
  }
  MutableArrayView cells() const { return {buffer_.dtype(), buffer_.at(0), length_}; }

  /// Reads and writes one register of the vector at a time.
  struct Registers {
    double* data;

    Lanes operator[](std::int64_t i) const {
      Lanes lanes;
      cpu::load_lanes<double>(data + (4 * i), lanes);
      return lanes;
    }
    void set(std::int64_t i, const Lanes& lanes) const {
      std::memcpy(data + (4 * i), &lanes, sizeof(lanes));
    }
  };
  Registers operator*() const { return {buffer_.data<double>()}; }

  void assign(const Buffer& from, double scale) const {
    std::ranges::transform(parts_of(from), buffer_.data<double>(),
                           [=](double part) { return part * scale; });
  }

 private:
  Buffer buffer_;
  std::int64_t length_;
};

using TwoSums = std::array<double, 2>;

/// Calls `work(register, first sum, second sum)` for every register, and gives the two totals. They
/// are summed in chunks that do not depend on the threads.
template <class Work>
TwoSums sweep(std::int64_t registers, Work work) {
  constexpr std::int64_t chunk = 1024;
  std::vector<TwoSums> totals(ceil_div(registers, chunk));
  // A register costs about as much as eight entries of a product, when it comes from another core.
  Parts(std::ssize(totals), threads_for(8 * registers)).run([&](int, Range chunks) {
    cpu::vectorized([=, to = totals.data()] {
      for (std::int64_t k = chunks.begin; k < chunks.end; ++k) {
        Lanes first{};
        Lanes second{};
        Lanes other_first{};
        Lanes other_second{};
        for (std::int64_t i = k * chunk; i < std::min(registers, (k + 1) * chunk);
             i += PaddedVector::step) {
          work(i, first, second);
          work(i + 1, other_first, other_second);
        }
        const auto total = [](const Lanes& sums) {
          return (sums[0] + sums[1]) + (sums[2] + sums[3]);
        };
        to[k] = {total(first + other_first), total(second + other_second)};
      }
    });
  });
  TwoSums all{};
  for (const auto [first, second] : totals) all = {all[0] + first, all[1] + second};
  return all;
}

/// The diagonal of a real tensor that stores nothing else.
std::optional<Array> only_diagonal(const Matrix& matrix) {
  const auto* tensor = std::get_if<Tensor>(&matrix);
  if (tensor == nullptr || !cpu::is_zero(tensor->fill_value())) return std::nullopt;
  const Tensor line = diagonal(*tensor);
  return line.nnz() == tensor->nnz() ? std::optional(to_dense(line)) : std::nullopt;
}

class ConjugateGradients {
 public:
  ConjugateGradients(const Matrix& a, const std::optional<Matrix>& preconditioner, Dtype dtype,
                     std::int64_t rows)
      : matrix_(Multiplier::of(a)),
        b_(dtype, rows),
        x_(dtype, rows),
        residual_(dtype, rows),
        direction_(dtype, rows),
        product_(dtype, rows),
        registers_(b_.registers()) {
    probe(*matrix_, "the matrix", solution_dtype(a));
    if (!preconditioner) return;
    if (const auto diagonal = is_complex(dtype) ? std::nullopt : only_diagonal(*preconditioner)) {
      weights_.emplace(dtype, rows)
          .assign(checked_vector(*diagonal, rows, dtype, "the preconditioner"), 1);
    } else {
      preconditioner_ = Multiplier::of(*preconditioner);
      probe(*preconditioner_, "the preconditioner", solution_dtype(*preconditioner));
    }
  }

  /// The vectors are scaled, so that no square overflows.
  Solution solve(const Buffer& b, const Buffer& x0, const CgOptions& options, std::int64_t limit) {
    const double scale = scale_for(parts_of(b), "b");
    b_.assign(b, scale);
    const double norm_of_b = std::sqrt(dot(b_, b_));
    const double goal = std::max(options.rtol * norm_of_b, options.atol * scale);
    if (x0 && norm_of_b > 0) x_.assign(x0, scale);

    // The residual that the iteration keeps drifts from the true one. So the solver restarts from
    // the true residual, for as long as that residual is above the goal and still falling.
    ProgressMeter meter(options.progress);
    double error = true_residual();
    for (double before = std::numeric_limits<double>::infinity();
         error > goal && error < before && iterations_ < limit;) {
      iterate(std::max(goal, 0x1p-60 * error), limit, meter);
      before = std::exchange(error, true_residual());
    }
    if (error <= goal) meter.finish();
    sweep(registers_,
          [x = *x_, unscale = 1 / scale](auto i, Lanes&, Lanes&) { x.set(i, x[i] * unscale); });
    return {borrow(read_only(x_.cells())), error <= goal, iterations_, error / scale};
  }

 private:
  double dot(const PaddedVector& first, const PaddedVector& second) const {
    return sweep(registers_,
                 [u = *first, v = *second](auto i, Lanes& sum, Lanes&) { sum += u[i] * v[i]; })[0];
  }

  double true_residual() {
    matrix_->multiply(read_only(x_.cells()), 1, product_.cells());
    return std::sqrt(
        sweep(registers_, [b = *b_, q = *product_, r = *residual_](auto i, Lanes& squares, Lanes&) {
          const Lanes left = b[i] - q[i];
          r.set(i, left);
          squares += left * left;
        })[0]);
  }

  /// residual -= step * product. Gives the residual's dot products with itself, and with its
  /// preconditioned form. A preconditioner that is not diagonal leaves that form in `product_`.
  TwoSums update_residual(double step) {
    TwoSums dots =
        sweep(registers_, [step, q = *product_, r = *residual_, weights = diagonal_weights()](
                              auto i, Lanes& squares, Lanes& weighted) {
          const Lanes left = r[i] - (step * q[i]);
          r.set(i, left);
          squares += left * left;
          weighted += left * (weights.data != nullptr ? weights[i] * left : left);
        });
    if (!preconditioner_) return dots;
    preconditioner_->multiply(read_only(residual_.cells()), 1, product_.cells());
    return {dots[0], dot(residual_, product_)};
  }

  /// x += step * direction, and then direction = the preconditioned residual + kept * direction.
  void advance(double step, double kept) {
    sweep(registers_,
          [step, kept, x = *x_, p = *direction_, z = preconditioner_ ? *product_ : *residual_,
           weights = diagonal_weights()](auto i, Lanes&, Lanes&) {
            x.set(i, x[i] + (step * p[i]));
            p.set(i, (weights.data != nullptr ? weights[i] * z[i] : z[i]) + (kept * p[i]));
          });
  }

  PaddedVector::Registers diagonal_weights() const {
    return weights_ ? **weights_ : PaddedVector::Registers{};
  }

  void iterate(double goal, std::int64_t limit, ProgressMeter& meter) {
    TwoSums dots = update_residual(0);
    advance(0, 0);
    while (std::sqrt(dots[0]) > goal && iterations_ < limit) {
      Interruption::poll();
      meter.report(std::sqrt(dots[0]) / goal);
      matrix_->multiply(read_only(direction_.cells()), 1, product_.cells());
      const double curvature = dot(direction_, product_);
      require_one_sign(dots[1], preconditioner_sign_, "the preconditioner");
      require_one_sign(curvature, matrix_sign_, "the matrix");
      const double step = dots[1] / curvature;
      const double before = std::exchange(dots, update_residual(step))[1];
      advance(step, dots[1] / before);
      ++iterations_;
    }
  }

  /// A definite matrix gives v.(A v) the same sign for every v. `sign` is 0 until it is known.
  void require_one_sign(double form, double& sign, std::string_view name) const {
    if (sign == 0) sign = std::copysign(1.0, form);
    if (form * sign > 0 && std::isfinite(form)) return;
    throw InvalidArgument("the method broke down in iteration ", iterations_ + 1, ", because ",
                          name, " is not positive definite; such a system needs MINRES or GMRES");
  }

  std::shared_ptr<const Multiplier> matrix_;
  std::shared_ptr<const Multiplier> preconditioner_;
  // The diagonal of a diagonal preconditioner, used instead of `preconditioner_`.
  std::optional<PaddedVector> weights_;
  PaddedVector b_;
  PaddedVector x_;
  PaddedVector residual_;
  PaddedVector direction_;
  PaddedVector product_;
  std::int64_t registers_;
  std::int64_t iterations_ = 0;
  double matrix_sign_ = 0;
  double preconditioner_sign_ = 0;
};

}  // namespace

Solution cg(const Matrix& a, ArrayView b, const CgOptions& options) {
  return as_operation("cg", [&] {
    const std::int64_t rows = require_square(a, "the matrix");
    require_tolerance(options.rtol, "rtol");
    require_tolerance(options.atol, "atol");
    const std::int64_t limit = iteration_limit(options.maxiter, rows);
    Dtype dtype = promote(solution_dtype(a), b.dtype());
    if (options.x0)
      dtype = promote(dtype, is_complex(options.x0->dtype()) ? Dtype::complex64 : dtype);
    if (const auto& given = options.preconditioner) {
      if (shape_of(*given) != shape_of(a)) {
        throw InvalidArgument("the preconditioner has shape ", shape_of(*given),
                              ", but must have the matrix's, ", shape_of(a));
      }
      dtype = promote(dtype, is_complex(solution_dtype(*given)) ? Dtype::complex64 : dtype);
    }
    const Dtype wide = wide_dtype(dtype);
    const Buffer right_side = checked_vector(b, rows, wide, "b");
    const Buffer start = options.x0 ? checked_vector(*options.x0, rows, wide, "x0") : Buffer();
    ConjugateGradients solver(a, options.preconditioner, wide, rows);
    Solution solution = solver.solve(right_side, start, options, limit);
    solution.x = cpu::cast_array(solution.x, dtype);
    checked_vector(solution.x, rows, wide, "the solution");  // It may have overflowed its dtype.
    return solution;
  });
}

}  // namespace fibril::linalg
