// `eigsh` and `svds`, as problems for the Lanczos method.
#include <fibril/layout.h>

#include <algorithm>
#include <numeric>

#include "core/errors.h"
#include "core/tensor.h"
#include "cpu/simd/values.h"
#include "functions/sums.h"
#include "linalg/lanczos.h"

namespace fibril::linalg {
namespace {

void require_count(std::int64_t count, const Shape& shape) {
  const std::int64_t most = std::min(shape[0], shape[1]);
  if (count < 1 || count > most)
    throw InvalidArgument("k must be from 1 to ", most, " for shape ", shape, ", not ", count);
}

/// A float32 result needs no value to more digits than it holds.
double tolerance_for(double asked, Dtype dtype) {
  return real_dtype(dtype) == Dtype::float32 ? std::max(asked, 0x1p-24) : asked;
}

void multiply_buffers(const Multiplier& matrix, const Buffer& x, std::int64_t width,
                      const Buffer& y) {
  matrix.multiply(x.array(matrix.shape()[1] * width), width,
                  writable(y.array(matrix.shape()[0] * width)));
}

/// Sorts the pairs by `key(value)`, and returns the sorted values in a real dtype.
template <class Key>
Array sort_pairs(RitzPairs& pairs, Dtype dtype, Key key) {
  std::vector<std::int64_t> order(pairs.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t k) { return key(pairs.values[k]); });
  const auto reorder = [&](auto& items) {
    const auto old = items;
    std::ranges::transform(order, items.begin(), [&](std::int64_t k) { return old[k]; });
  };
  reorder(pairs.values);
  reorder(pairs.vectors);
  return cpu::cast_array(pairs.values, real_dtype(dtype));
}

/// A dense matrix with a column for each vector, or with a conjugated row for each.
Tensor as_matrix(const Basis& basis, const std::vector<std::int64_t>& vectors, Dtype dtype,
                 bool is_adjoint = false) {
  const Array cells = basis.to_array(vectors, dtype, is_adjoint);
  const Tensor rows = dense_tensor(cells, {std::ssize(vectors), cells.size() / std::ssize(vectors)},
                                   Scalar(0).to(dtype));
  return is_adjoint ? rows : transpose(rows);
}

/// A matrix, perhaps less the means of its columns, and its conjugate transpose. Both take and give
/// row-major matrices of float64 or complex128, and may change their operand.
class CenteredMatrix {
 public:
  CenteredMatrix(const Matrix& matrix, bool is_centered)
      : forward_(Multiplier::of(matrix)),
        backward_(Multiplier::of(matrix, true)),
        is_centered_(is_centered),
        scale_(probe(*forward_, "the matrix", std::nullopt)) {}

  double scale() const { return scale_; }

  void multiply(bool is_adjoint, const Buffer& x, std::int64_t width, const Buffer& y) const {
    if (!is_adjoint) {
      multiply_buffers(*forward_, x, width, y);
      center(y, width);
      return;
    }
    center(x, width);
    conjugate(x);
    multiply_buffers(*backward_, x, width, y);
    conjugate(y);
  }

 private:
  /// Centring the matrix's columns is the same as centring those of its products.
  void center(const Buffer& rows, std::int64_t width) const {
    if (!is_centered_) return;
    const std::int64_t count = forward_->shape()[0];
    const std::int64_t parts = width * rows.width() / std::int64_t{sizeof(double)};
    for (std::int64_t j = 0; j < parts; ++j) {
      auto* const column = rows.data<double>() + j;
      const auto cell = [=](std::int64_t i) { return column[i * parts]; };
      const double mean = sum_of<double>(0, count, cell) / static_cast<double>(count);
      for (std::int64_t i = 0; i < count; ++i) column[i * parts] -= mean;
    }
  }

  static void conjugate(const Buffer& cells) {
    if (!is_complex(cells.dtype())) return;
    for (ComplexDouble& cell : std::span(cells.data<ComplexDouble>(), cells.size()))
      cell = std::conj(cell);
  }

  std::shared_ptr<const Multiplier> forward_;
  std::shared_ptr<const Multiplier> backward_;
  bool is_centered_;
  double scale_;
};

/// The singular vectors of the matrix's longer side, which are its products with those of the
/// shorter side, made orthonormal. Their lengths replace the pairs' values: unlike the square root
/// of an eigenvalue, a length is accurate also where it is zero.
Basis other_side(const CenteredMatrix& matrix, bool is_adjoint, std::int64_t rows,
                 RitzPairs& pairs) {
  constexpr std::int64_t most_together = 8;
  const Dtype dtype = pairs.basis.dtype();
  const std::int64_t count = std::ssize(pairs.values);
  // Each complex vector v is stored beside i * v, and later vectors must be orthogonal to both.
  const std::int64_t step = is_complex(dtype) ? 1 : std::min(count, most_together);
  Basis others(rows, dtype, is_complex(dtype) ? 2 * count : count);
  const Buffer x = Buffer::zeroed(dtype, pairs.basis.length() * step);
  const Buffer y = Buffer::zeroed(dtype, rows * step);
  for (std::int64_t k = 0; k < count; k += step) {
    const Range block{pairs.vectors[k], pairs.vectors[k] + std::min(step, count - k)};
    pairs.basis.to_rows(block, matrix.scale(), x);
    matrix.multiply(is_adjoint, x, block.size(), y);
    others.from_rows(block, 1, y);
    const SmallMatrix lengths = orthonormalize(others, block);
    for (std::int64_t j = 0; j < block.size(); ++j)
      pairs.values[k + j] = lengths[block.begin + j][j] / matrix.scale();
    if (is_complex(dtype)) others.set_turned(block.end, block.begin);
  }
  return others;
}

}  // namespace

Eigenpairs eigsh(const Matrix& a, std::int64_t k, const EigshOptions& options) {
  return as_operation("eigsh", [&] {
    const std::int64_t rows = require_square(a, "the matrix");
    require_count(k, shape_of(a));
    require_tolerance(options.tol, "tol");
    const Dtype dtype = solution_dtype(a);
    const auto matrix = Multiplier::of(a);
    const double scale = probe(*matrix, "the matrix", dtype);
    const auto multiply = [&](const Buffer& x, std::int64_t width, const Buffer& y) {
      multiply_buffers(*matrix, x, width, y);
    };
    RitzPairs pairs = extreme_eigenpairs(
        {.rows = rows,
         .dtype = wide_dtype(dtype),
         .multiply = multiply,
         .scale_before = 1,
         .scale_after = scale,
         .count = k,
         .which = options.which,
         .tolerance = tolerance_for(options.tol, dtype),
         .most_restarts = iteration_limit(options.maxiter, rows),
         .start =
             options.v0 ? checked_vector(*options.v0, rows, wide_dtype(dtype), "v0") : Buffer(),
         .progress = options.progress});
    for (double& value : pairs.values) value /= scale;
    const Array values = sort_pairs(pairs, dtype, std::identity());
    return Eigenpairs{values, as_matrix(pairs.basis, pairs.vectors, dtype)};
  });
}

SingularTriplets svds(const Matrix& a, std::int64_t k, const SvdsOptions& options) {
  return as_operation("svds", [&] {
    const Shape& shape = shape_of(a);
    require_count(k, shape);
    require_tolerance(options.tol, "tol");
    const Dtype dtype = solution_dtype(a);
    const CenteredMatrix matrix(a, options.center);

    // The eigenvectors of the smaller Gram matrix are the singular vectors of the shorter side.
    const bool is_wide = shape[0] < shape[1];
    const auto [shorter, longer] = std::minmax(shape[0], shape[1]);
    Buffer between;
    const auto multiply = [&, rows = longer](const Buffer& x, std::int64_t width, const Buffer& y) {
      if (between.size() < rows * width) between = Buffer::zeroed(x.dtype(), rows * width);
      matrix.multiply(is_wide, x, width, between);
      matrix.multiply(!is_wide, between, width, y);
    };
    RitzPairs pairs = gram_eigenpairs({.rows = shorter,
                                       .dtype = wide_dtype(dtype),
                                       .multiply = multiply,
                                       .scale_before = matrix.scale(),
                                       .scale_after = matrix.scale(),
                                       .count = k,
                                       .which = Which::largest,
                                       .tolerance = tolerance_for(options.tol, dtype),
                                       .most_restarts = iteration_limit(options.maxiter, shorter),
                                       .start = {},
                                       .progress = options.progress});
    const Basis others = other_side(matrix, is_wide, longer, pairs);
    const Array values = sort_pairs(pairs, dtype, std::negate());
    return SingularTriplets{as_matrix(is_wide ? pairs.basis : others, pairs.vectors, dtype), values,
                            as_matrix(is_wide ? others : pairs.basis, pairs.vectors, dtype, true)};
  });
}

}  // namespace fibril::linalg
