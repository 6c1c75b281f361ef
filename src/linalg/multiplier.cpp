#include "linalg/multiplier.h"

#include <fibril/layout.h>

#include "core/errors.h"
#include "core/footprint.h"
#include "cpu/kernels/view.h"
#include "cpu/simd/values.h"
#include "ops/contract.h"
#include "ops/fill.h"
#include "plan/kernels.h"

namespace fibril {
namespace linalg {
namespace {

void require_matrix_on_cpu(const Tensor& tensor) {
  if (is_on_gpu(tensor)) refuse_on_gpu("preparing a matrix, or solving with one,");
  if (tensor.ndim() != 2)
    throw InvalidArgument("the tensor must be a matrix, but has shape ", tensor.shape());
}

}  // namespace

Multiplier::Multiplier(const Tensor& matrix, Precision precision)
    : shape_(matrix.shape()), dtype_(matrix.dtype()), precision_(precision) {
  require_matrix_on_cpu(matrix);
  const std::int64_t budget = stored_bytes(matrix) + (stored_bytes(matrix) / 4);
  const std::int64_t rows = std::min(shape_[0], budget);
  const bool has_narrow_columns = shape_[1] <= fibers::largest_index32;
  const bool can_be_sliced = (dtype_ == Dtype::float32 || dtype_ == Dtype::float64) &&
                             has_narrow_columns &&
                             cpu::is_zero(without_idle_fill(matrix).fill_value());
  if (can_be_sliced && SlicedMatrix::bytes_for(rows, matrix.nnz(), dtype_) <= budget) {
    slices_.emplace(fibers::fibers_of(asformat(matrix, "csr")));
    return;
  }
  const std::int64_t csr_bytes =
      (matrix.nnz() * ((has_narrow_columns ? 4 : 8) + itemsize(dtype_))) +
      ((rows + 1) * itemsize(index_dtype(matrix.nnz())));
  plain_ = csr_bytes <= budget ? asformat(matrix, "csr") : copy(matrix);
}

std::shared_ptr<const Multiplier> Multiplier::of(const Matrix& matrix, bool is_transposed) {
  if (const auto* ready = std::get_if<Prepared>(&matrix))
    return is_transposed ? ready->backward_ : ready->forward_;
  const auto& tensor = std::get<Tensor>(matrix);
  const Dtype dtype =
      tensor.dtype() == Dtype::float32 ? Dtype::float32 : promote(tensor.dtype(), Dtype::float64);
  return std::make_shared<const Multiplier>(
      astype(is_transposed ? transpose(tensor) : tensor, dtype), Precision::exact);
}

void Multiplier::multiply(ArrayView x, std::int64_t width, MutableArrayView y) const {
  if (plain_) return multiply_into(*plain_, x, y, {.precision = precision_});
  if (y.size() == 0) return;
  const Array cells =
      x.dtype() == y.dtype() && x.stride() == 1 ? borrow(x) : cpu::cast_array(x, y.dtype());
  // To a real matrix, the parts of a complex number are two columns.
  const int parts = is_complex(y.dtype()) ? 2 : 1;
  slices_->multiply(cells.data(), width * parts,
                    {real_dtype(y.dtype()), y.data(), y.size() * parts},
                    precision_ == Precision::fast);
}

const Shape& shape_of(const Matrix& matrix) {
  if (const auto* tensor = std::get_if<Tensor>(&matrix)) require_matrix_on_cpu(*tensor);
  return std::visit([](const auto& one) -> const Shape& { return one.shape(); }, matrix);
}

Dtype solution_dtype(const Matrix& matrix) {
  const Dtype own = std::visit([](const auto& one) { return one.dtype(); }, matrix);
  return is_inexact(own) ? promote(own, Dtype::float32) : Dtype::float64;
}

}  // namespace linalg

const Shape& Prepared::shape() const { return forward_->shape(); }
Dtype Prepared::dtype() const { return forward_->dtype(); }
std::int64_t Prepared::nbytes() const { return forward_->nbytes() + backward_->nbytes(); }

Prepared prepare(const Tensor& matrix, Precision precision) {
  return as_operation("prepare", [&] {
    const auto forward = std::make_shared<const linalg::Multiplier>(matrix, precision);
    return Prepared(forward,
                    std::make_shared<const linalg::Multiplier>(transpose(matrix), precision));
  });
}

void multiply_into(const Prepared& a, ArrayView x, MutableArrayView y) {
  as_operation("multiply_into", [&] {
    detail::require_cpu(x.device());
    const std::int64_t width = common_width(a.shape(), x, y);
    require_product_dtype(a.dtype(), x, y);
    if (Footprint(y).overlaps(x))
      throw InvalidArgument("the array for the product overlaps an operand; use another");
    linalg::Multiplier::of(a)->multiply(x, width, y);
  });
}

}  // namespace fibril
