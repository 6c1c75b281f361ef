// One direction of a prepared matrix.
#pragma once

#include <fibril/linalg.h>

#include <memory>
#include <optional>

#include "linalg/sliced_matrix.h"

namespace fibril::linalg {

class Multiplier {
 public:
  /// A float32 or float64 matrix is sliced, and any other is kept by rows, unless that would take
  /// more than 1.25 times its bytes. It is then kept as it is.
  Multiplier(const Tensor& matrix, Precision precision);

  /// For a solver, which multiplies in double precision.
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
