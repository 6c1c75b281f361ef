// One direction of a prepared matrix.
#pragma once

#include <fibril/linalg.h>

#include <memory>
#include <optional>

#include "linalg/sliced_matrix.h"

namespace fibril::linalg {

class Multiplier {
 public:
  /// Stores a float32 or float64 matrix as a `SlicedMatrix`, and any other as CSR. If that would
  /// take more than 1.25 times the matrix's bytes, the matrix keeps its own format.
  Multiplier(const Tensor& matrix, Precision precision);

  /// The multiplier for a solver, which multiplies in double precision.
  static std::shared_ptr<const Multiplier> of(const Matrix& matrix, bool is_transposed = false);

  const Shape& shape() const { return shape_; }
  Dtype dtype() const { return dtype_; }
  std::int64_t nbytes() const { return slices_ ? slices_->nbytes() : plain_->nbytes(); }

  /// y = matrix @ x. Both are row-major, with `width` cells in a row. `y` has the product's dtype.
  void multiply(ArrayView x, std::int64_t width, MutableArrayView y) const;

 private:
  Shape shape_;
  Dtype dtype_;
  Precision precision_;
  std::optional<SlicedMatrix> slices_;
  std::optional<Tensor> plain_;
};

const Shape& shape_of(const Matrix& matrix);

/// The dtype of a solver's results: float32 or complex64 if the matrix's is, and else a wider one.
Dtype solution_dtype(const Matrix& matrix);

}  // namespace fibril::linalg
