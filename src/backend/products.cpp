#include "cpu/kernels/products.h"

#include "backend/backend.h"
#include "backend/steps.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/gather.h"
#include "cpu/kernels/locality.h"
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

bool has_local_entries(const Tensor& matrix) {
  return fibers::is_local(fibers::at_least_32_bits(levels_of(matrix).back().coordinates));
}

bool is_by_rows(const Tensor& matrix) { return layout_of(matrix).levels()[0].axis == 0; }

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

/// Multiplies a small CSR matrix by a vector without the usual setup, which would cost as much as
/// the product. Returns false and writes nothing unless no array needs converting.
bool multiply_small_matrix(const Tensor& matrix, const Rows& rows, fibers::NumberTypes types,
                           const Destination& result) {
  const auto& [positions, coordinates] = levels_of(matrix).back();
  const Array& values = matrix.storage().values();
  const std::int64_t count = result.cells.size();
  // In a matrix this small, no row is longer than a chunk, and a second thread would not pay off.
  if (values.size() + count > std::min(tuning.chunk, tuning.grain) || rows.width != 1 ||
      !rows.meet_inner_axis || !is_csr(layout_of(matrix)) || !result.takes(types.sum) ||
      values.dtype() != types.sum || rows.cells.dtype() != types.sum ||
      positions.dtype() != Dtype::int32 || coordinates.dtype() != Dtype::int32) {
    return false;
  }
  const fibers::NarrowPattern pattern{elements<fibers::Index32>(positions),
                                      elements<fibers::Index32>(coordinates), values.size()};
  fibers::gather_loop({types, pattern, values.data(), {}, rows.cells.data(), 1, false}, {0, count},
                      result.cells.data());
  return true;
}

/// The axis that the fibers of a @ b are best computed by, or nullopt unless both operands have
/// tables by that axis. The columns of a @ b are the rows of b.T @ a.T.
std::optional<int> axis_for_tables(const Tensor& a, const Tensor& b, const Layout& target) {
  if (is_on_gpu(a) || is_on_gpu(b) || !has_narrow_table(layout_of(a), a.nnz()) ||
      !has_narrow_table(layout_of(b), b.nnz())) {
    return std::nullopt;
  }
  const auto both_have_fibers_by = [&](int axis) {
    return has_fibers_by(axis, layout_of(a), a.nnz()) && has_fibers_by(axis, layout_of(b), b.nnz());
  };
  const bool can_turn_b =
      is_far_smaller(b.nnz(), a.nnz()) && is_worth_a_table(b.shape()[1], a.nnz());
  // Transposing an operand costs less than transposing the product, which is usually larger.
  const bool wants_columns =
      fiber_count(target) && target.levels()[0].axis == 1 && both_have_fibers_by(1);
  const int axis = wants_columns || (!is_by_rows(a) && (!is_by_rows(b) || can_turn_b)) ? 1 : 0;
  const auto are_local = [&] { return has_local_entries(a) && has_local_entries(b); };
  const bool fits = (axis == 1 || both_have_fibers_by(0)) &&
                    affords_dense_row(target.shape()[1 - axis], a.nnz(), b.nnz(), are_local);
  return fits ? std::optional(axis) : std::nullopt;
}

Tensor multiply_as_terms(const Tensor& a, const Tensor& b, const Layout& target, Dtype dtype) {
  const Shape extents{a.shape()[0], b.shape()[1], a.shape()[1]};
  const Labels kept{0, 1};
  const Term product =
      multiply_sparse_pair({a, {0, 2}}, {b, {2, 1}}, {extents, kept, summing_dtype(dtype), dtype});
  const Tensor& cells = product.tensor;
  const Layout by_axis(target.shape(), relabel(cells.format(), product.labels));
  return change_layout(
      TensorState::make(by_axis, {levels_of(cells), as_dtype(cells.storage().values(), dtype)},
                        Scalar(0).to(dtype), cells.nnz()),
      target, Order::row_major, true);
}

}  // namespace

void multiply_rows(const Tensor& tensor, const Rows& rows, const Destination& result) {
  const fibers::NumberTypes types = fibers::number_types(result.cells.dtype(), rows.precision);
  if (is_on_gpu(tensor)) return multiply_rows_on_gpu(tensor, rows, types, result);
  if (multiply_small_matrix(tensor, rows, types, result)) return;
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
  const std::int64_t extent = tensor.shape()[inner_axis_of(layout_of(tensor))];
  const std::int64_t count = rows.meet_inner_axis ? cells_of_other_axes(tensor) : extent;
  Array result = allocate_beside(tensor, dtype, count, rows.width, "the product");
  multiply_rows(tensor, rows, {writable(result)});
  return result;
}

Tensor multiply_matrices(const Tensor& a, const Tensor& b, const Layout& target) {
  const Dtype dtype = promote(a.dtype(), b.dtype());
  const std::optional<int> axis = axis_for_tables(a, b, target);
  if (!axis) return multiply_as_terms(a, b, target, dtype);
  const Dtype factor = fibers::factor_dtype(dtype);
  const Fibers product = fibers::multiply(cast_fibers(fibers_by(*axis, axis == 0 ? a : b), factor),
                                          cast_fibers(fibers_by(*axis, axis == 0 ? b : a), factor));
  const Scalar zero = Scalar(0).to(dtype);
  const Fibers result = fibers::prune(cast_fibers(product, dtype), zero);
  const Layout own(target.shape(), listed_format({*axis, 1 - *axis}, 1));
  if (target.orders_like(own)) return fibers::tensor_of(result, target, zero);
  return change_layout(fibers::tensor_of(result, own, zero), target, Order::row_major, false);
}

Tensor kronecker(const Tensor& a, const Tensor& b, Layout target) {
  const int outer = target.levels()[0].axis;
  const cpu::BinaryKernel multiply(Binary::multiply, a.dtype(), b.dtype());
  auto [product, scales] = fibers::kronecker(cast_fibers(fibers_by(outer, a), multiply.result),
                                             cast_fibers(fibers_by(outer, b), multiply.result));
  product.values = multiply(scales, product.values);
  const Scalar fill = multiply(a.fill_value(), b.fill_value());
  return fibers::tensor_of(fibers::prune(product, fill), std::move(target), fill);
}

}  // namespace fibril::backend
