#include "cpu/kernels/products.h"

#include "backend/backend.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/gather.h"
#include "cpu/kernels/row_loops.h"
#include "cpu/kernels/transpose.h"
#include "cpu/kernels/view.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

using fibers::Fibers;

Array as_factor(const Array& values, Dtype dtype) {
  const bool has_same_bits = values.dtype() == Dtype::int64 && dtype == Dtype::uint64;
  if (!has_same_bits) return as_dtype(values, dtype);
  return borrow({dtype, values.address(), values.size(), 1, values.device()},
                std::make_shared<Array>(values));
}

Fibers cast_fibers(Fibers source, Dtype dtype) {
  if (source.values.dtype() != dtype) source.values = as_factor(source.values, dtype);
  return source;
}

bool is_banded(const Tensor& matrix) {
  return fibers::is_local(fibers::at_least_32_bits(levels_of(matrix).back().coordinates));
}

bool is_by_rows(const Tensor& matrix) { return layout_of(matrix).levels()[0].axis == 0; }

bool has_narrow_table(const Tensor& tensor) {
  return fibers::has_table(tensor) && fits_32_bits(layout_of(tensor), tensor.nnz());
}

/// Whether the matrix has, or can cheaply be given, one fiber for each coordinate of `axis`. Axis 0
/// asks for rows, and axis 1 for columns.
bool has_fibers_by(int axis, const Tensor& matrix) {
  return has_narrow_table(matrix) && (layout_of(matrix).levels()[0].axis == axis ||
                                      is_worth_a_table(matrix.shape()[axis], matrix.nnz()));
}

Fibers fibers_by(int axis, const Tensor& matrix) {
  const Fibers own = fibers::narrowed(fibers::fibers_of(matrix));
  return layout_of(matrix).levels()[0].axis == axis ? own : fibers::transpose(own);
}

std::int64_t cells_of_other_axes(const Tensor& tensor) {
  return fiber_count(layout_of(tensor))
      .value_or(tensor.shape()[layout_of(tensor).levels()[0].axis]);
}

void multiply_rows_on_gpu(const Tensor& tensor, const Rows& rows, fibers::NumberTypes types,
                          const Destination& result) {
  const Layout& layout = layout_of(tensor);
  if (layout.is_blocked()) refuse_on_gpu("a product with a block matrix, unlike one with CSR,");
  cuda::RowProduct product{as_factor(tensor.storage().values(), types.value),
                           as_factor(rows.cells, types.value), rows.width, types, std::nullopt};
  if (!rows.meet_inner_axis) {
    product.shares = fibers::scatter_chunks(tensor.nnz(), layout.level_sizes().back());
  }
  cuda::multiply_rows(tensor, product, result);
}

}  // namespace

bool multiply_small_matrix(const Tensor& matrix, ArrayView x, MutableArrayView y,
                           Precision precision) {
  const TensorState& state = TensorState::of(matrix);
  const auto& [positions, coordinates] = state.levels().back();
  const Array& values = state.storage().values();
  const fibers::NumberTypes types = fibers::number_types(y.dtype(), precision);
  const auto is_summed = [&](Dtype dtype) { return dtype == types.sum; };
  // In a matrix this small, no row is longer than a chunk, and a second thread would not pay off.
  if (state.nnz + y.size() > std::min(tuning.chunk, tuning.grain) || x.stride() != 1 ||
      is_on_gpu(values) || !is_summed(values.dtype()) || !is_summed(x.dtype()) ||
      !is_csr(state.layout) || positions.dtype() != Dtype::int32 ||
      coordinates.dtype() != Dtype::int32 || tuning.forced_kernel == Kernel::stream) {
    return false;
  }
  const fibers::NarrowPattern pattern{elements<fibers::Index32>(positions),
                                      elements<fibers::Index32>(coordinates), state.nnz};
  fibers::gather_loop({types, pattern, values.data(), {}, x.data(), 1, false}, {0, y.size()},
                      y.data());
  return true;
}

bool can_multiply_rows(const Tensor& tensor) {
  return fibers::has_blocks(tensor) ||
         (fibers::has_table(tensor) &&
          layout_of(tensor).level_sizes().back() <= fibers::largest_index32);
}

int inner_axis_of(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  return layout.levels()[layout.rank() - 1].axis;
}

void multiply_rows(const Tensor& tensor, const Rows& rows, const Destination& result) {
  const fibers::NumberTypes types = fibers::number_types(result.cells.dtype(), rows.precision);
  if (is_on_gpu(tensor)) return multiply_rows_on_gpu(tensor, rows, types, result);
  fibers::Blocks source = layout_of(tensor).is_blocked()
                              ? fibers::blocks_of(tensor)
                              : fibers::Blocks{fibers::fibers_of(tensor)};
  // The kernels cast values as they read them, but int64 already has the bits of uint64.
  if (source.grid.values.dtype() == Dtype::int64 && types.value == Dtype::uint64) {
    source.grid = cast_fibers(source.grid, types.value);
  }
  const Array cells = as_factor(rows.cells, types.value);
  const auto kernel = rows.meet_inner_axis ? fibers::gather_rows : fibers::scatter_rows;
  kernel(source, {cells.data(), rows.width, types}, result);
}

Array multiply_rows(const Tensor& tensor, const Rows& rows, Dtype dtype) {
  const std::int64_t extent = tensor.shape()[inner_axis_of(tensor)];
  const std::int64_t count = rows.meet_inner_axis ? cells_of_other_axes(tensor) : extent;
  Array result = allocate_beside(tensor, dtype, count, rows.width, "the product");
  multiply_rows(tensor, rows, {writable(result)});
  return result;
}

std::optional<Tensor> multiply_matrices(const Tensor& a, const Tensor& b, const Layout& target) {
  if (is_on_gpu(a) || is_on_gpu(b) || !has_narrow_table(a) || !has_narrow_table(b)) {
    return std::nullopt;
  }
  // The columns of a @ b are the rows of b.T @ a.T, so the kernel can also work by columns.
  const bool can_turn_b =
      is_far_smaller(b.nnz(), a.nnz()) && is_worth_a_table(b.shape()[1], a.nnz());
  // Transposing an operand costs less than transposing the product, which is usually larger.
  const bool wants_columns = fiber_count(target) && target.levels()[0].axis == 1 &&
                             has_fibers_by(1, a) && has_fibers_by(1, b);
  const bool by_columns = wants_columns || (!is_by_rows(a) && (!is_by_rows(b) || can_turn_b));
  const std::int64_t extent = target.shape()[by_columns ? 0 : 1];
  const auto are_banded = [&] { return is_banded(a) && is_banded(b); };
  if ((!by_columns && !(has_fibers_by(0, a) && has_fibers_by(0, b))) ||
      !affords_dense_row(extent, a.nnz(), b.nnz(), are_banded))
    return std::nullopt;
  const Dtype dtype = promote(a.dtype(), b.dtype());
  const Dtype factor = fibers::factor_dtype(dtype);
  const Fibers product =
      fibers::multiply(cast_fibers(by_columns ? fibers_by(1, b) : fibers_by(0, a), factor),
                       cast_fibers(by_columns ? fibers_by(1, a) : fibers_by(0, b), factor));
  const Scalar zero = Scalar(0).to(dtype);
  const Fibers result = fibers::prune(cast_fibers(product, dtype), zero);
  const Layout own(target.shape(), listed_format(by_columns ? Axes{1, 0} : Axes{0, 1}, 1));
  if (target.orders_like(own)) return fibers::tensor_of(result, target, zero);
  return change_layout(fibers::tensor_of(result, own, zero), target, Order::row_major, false);
}

std::optional<Tensor> kronecker(const Tensor& a, const Tensor& b, Layout target) {
  if (a.ndim() != 2 || b.ndim() != 2 || is_on_gpu(a) || is_on_gpu(b)) return std::nullopt;
  const int outer = target.levels()[0].axis;
  const auto has_outer = [&](const Tensor& matrix) { return has_fibers_by(outer, matrix); };
  if (!has_outer(a) || !has_outer(b) || kernel_for(target, a.nnz() * b.nnz()) != Kernel::fibers) {
    return std::nullopt;
  }
  const cpu::BinaryKernel multiply(Binary::multiply, a.dtype(), b.dtype());
  auto [product, scales] = fibers::kronecker(cast_fibers(fibers_by(outer, a), multiply.result),
                                             cast_fibers(fibers_by(outer, b), multiply.result));
  product.values = multiply(scales, product.values);
  const Scalar fill = multiply(a.fill_value(), b.fill_value());
  return fibers::tensor_of(fibers::prune(product, fill), std::move(target), fill);
}

}  // namespace fibril::backend
