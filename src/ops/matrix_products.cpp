// Products into a caller's memory. The commonest, a matrix times dense rows, needs no planning.
#include <fibril/products.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/footprint.h"
#include "core/numbers.h"
#include "ops/along.h"
#include "ops/contract.h"
#include "ops/fill.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

bool is_number(const Scalar& scalar, double number) {
  return visit_dtype(scalar.dtype(),
                     [&]<class T>() { return cast<ComplexDouble>(scalar.as<T>()) == number; });
}

bool has_direct_product(const Tensor& matrix) {
  return matrix.ndim() <= 2 && is_number(matrix.fill_value(), 0) &&
         kernel_for_rows(layout_of(matrix), matrix.nnz()) == Kernel::fibers;
}

void require_apart(const TensorState& operand, MutableArrayView y, ArrayView another = Array()) {
  const Footprint written(y);
  const auto holds_indices = [&](const LevelArrays& level) {
    return written.overlaps(level.positions) || written.overlaps(level.coordinates);
  };
  if (written.overlaps(another) || written.overlaps(operand.storage().values()) ||
      std::ranges::any_of(operand.levels(), holds_indices)) {
    throw InvalidArgument("the array for the product overlaps an operand; use another");
  }
}

/// Computes a product in the "dense" format, and then writes it, so that an error changes nothing.
template <class Product>
void write_product(const std::vector<Tensor>& operands, const MutableDenseView& out,
                   ProductOptions options, Product product) {
  if (options.format)
    throw InvalidArgument("out takes a dense result, and format asks for a tensor");
  for (const Tensor& operand : operands) require_apart(TensorState::of(operand), out.destination);
  options.format = "dense";
  const Tensor result = product(options);
  if (result.shape() != out.shape || result.dtype() != out.destination.dtype()) {
    throw InvalidArgument("the product is ", result.dtype(), " of shape ", result.shape(),
                          ", but out is ", out.destination.dtype(), " of shape ", out.shape);
  }
  to_dense(out.order == Order::row_major ? result : transpose(result), out.destination);
}

/// Whether `multiply_into` can compute a @ b directly in the memory of `out`, with no copy.
bool fits_directly(const Tensor& a, const Tensor& b, const MutableDenseView& out) {
  if (a.ndim() != 2 || b.ndim() == 0 || b.ndim() > 2 || b.shape()[0] != a.shape()[1]) return false;
  return out.shape == with_extent(b.shape(), 0, a.shape()[0]) &&
         (b.ndim() == 1 || out.order == Order::row_major) && b.format() == "dense";
}

}  // namespace

std::int64_t common_width(const Shape& shape, ArrayView x, MutableArrayView y) {
  if (shape.size() != 2) throw InvalidArgument("a must be a matrix, but has shape ", shape);
  const auto [rows, columns] = std::pair(shape[0], shape[1]);
  if (x.size() == columns && y.size() == rows) return 1;
  const std::int64_t width =
      columns > 0 ? x.size() / columns : y.size() / std::max<std::int64_t>(rows, 1);
  if (width * columns != x.size() || Int128{width} * rows != y.size()) {
    throw InvalidArgument("for a matrix of shape ", shape, ", x must have ", columns,
                          " elements and y ", rows,
                          ", or both as many times that as they have columns; they have ", x.size(),
                          " and ", y.size());
  }
  return width;
}

void require_product_dtype(Dtype matrix, ArrayView x, MutableArrayView y) {
  if (const Dtype dtype = promote(matrix, x.dtype()); y.dtype() != dtype) {
    throw InvalidArgument("the product is ", dtype, ", but the array for it is ", y.dtype());
  }
}

std::optional<Array> multiply_matrix(const Tensor& matrix, int summed_axis, const Array& rows,
                                     std::int64_t width, Precision precision) {
  require_same_device(matrix.device(), rows.device());
  if (rows.size() == 0 || !has_direct_product(matrix)) return std::nullopt;
  return backend::multiply_rows(
      matrix, {rows, width, inner_axis_of(layout_of(matrix)) == summed_axis, precision},
      promote(matrix.dtype(), rows.dtype()));
}

void multiply_into(const Tensor& a, ArrayView x, MutableArrayView y,
                   const MultiplyIntoOptions& options) {
  as_operation("multiply_into", [&] {
    const TensorState& state = TensorState::of(a);
    const Device device = state.storage().values().device();
    require_same_device(x.device(), device);
    require_same_device(y.device(), device);
    const std::int64_t width = common_width(state.layout.shape(), x, y);
    require_product_dtype(state.fill.dtype(), x, y);
    require_apart(state, y, x);
    const bool is_scaled = !is_number(options.alpha, 1) || !is_number(options.beta, 0);
    const Dtype unrounded = is_inexact(y.dtype()) ? wide_dtype(y.dtype()) : y.dtype();
    Destination result{y};
    if (is_scaled) result.scales = {options.alpha.to(unrounded), options.beta.to(unrounded)};
    if (y.size() == 0) return;
    const Array rows = x.stride() == 1 ? borrow(x) : backend::cast_array(x, x.dtype());
    if (has_direct_product(a)) {
      return backend::multiply_rows(
          a, {rows, width, inner_axis_of(state.layout) == 1, options.precision}, result);
    }
    const Dtype wide = summing_dtype(y.dtype());
    const Tensor factor =
        dense_tensor(backend::as_dtype(rows, unrounded), {a.shape()[1], width}, zero_of(unrounded));
    backend::write_sums(row_major_cells(matmul(a, factor, {.format = "dense"})), wide, result);
  });
}

void einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
            const MutableDenseView& out, const ProductOptions& options) {
  as_operation("einsum", [&] {
    write_product(operands, out, options,
                  [&](const auto& dense) { return einsum(subscripts, operands, dense); });
  });
}

void matmul(const Tensor& a, const Tensor& b, const MutableDenseView& out,
            const ProductOptions& options) {
  as_operation("matmul", [&] {
    const bool is_whole = !options.format && !options.mask && !options.keep && !options.threshold;
    if (is_whole && fits_directly(a, b, out)) {
      return multiply_into(a, b.storage().values(), out.destination,
                           {.precision = options.precision});
    }
    write_product({a, b}, out, options, [&](const auto& dense) { return matmul(a, b, dense); });
  });
}

}  // namespace fibril
