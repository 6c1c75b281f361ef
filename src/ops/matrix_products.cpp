// A matrix times dense rows: the commonest product, which needs no planning.
#include <fibril/products.h>

#include <functional>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/numbers.h"
#include "ops/contract.h"
#include "ops/fill.h"

namespace fibril {
namespace {

bool has_direct_product(const Tensor& matrix) {
  return matrix.ndim() == 2 && backend::is_zero(matrix.fill_value()) &&
         backend::can_multiply_rows(matrix);
}

/// The number of columns that `x` and `y` have.
std::int64_t common_width(const Tensor& a, ArrayView x, MutableArrayView y) {
  if (a.ndim() != 2) throw InvalidArgument("a must be a matrix, but has shape ", a.shape());
  const auto [rows, columns] = std::pair(a.shape()[0], a.shape()[1]);
  const std::int64_t width =
      columns > 0 ? x.size() / columns : y.size() / std::max<std::int64_t>(rows, 1);
  if (width * columns != x.size() || Int128{width} * rows != y.size()) {
    throw InvalidArgument("for a matrix of shape ", a.shape(), ", x must have ", columns,
                          " elements and y ", rows,
                          ", or both as many times that as they have columns; they have ", x.size(),
                          " and ", y.size());
  }
  return width;
}

bool overlaps(ArrayView operand, MutableArrayView y) {
  if (operand.size() == 0 || y.size() == 0) return false;
  const std::less<> is_before;
  const auto [low, high] =
      std::minmax({address_of(operand, 0), address_of(operand, operand.size() - 1)}, is_before);
  const auto* first = static_cast<const std::byte*>(y.data());
  return is_before(low, first + (y.size() * itemsize(y.dtype()))) &&
         is_before(first, high + itemsize(operand.dtype()));
}

void check_destination(const Tensor& a, ArrayView x, MutableArrayView y) {
  if (const Dtype dtype = promote(a.dtype(), x.dtype()); y.dtype() != dtype) {
    throw InvalidArgument("the product is ", dtype, ", but the array for it is ", y.dtype());
  }
  const auto holds_indices = [&](const LevelArrays& level) {
    return overlaps(level.positions, y) || overlaps(level.coordinates, y);
  };
  if (overlaps(x, y) || overlaps(a.storage().values(), y) ||
      std::ranges::any_of(levels_of(a), holds_indices)) {
    throw InvalidArgument("the array for the product overlaps an operand; use another");
  }
}

}  // namespace

std::optional<Array> multiply_matrix(const Tensor& matrix, int summed_axis, const Array& rows,
                                     std::int64_t width, Precision precision) {
  if (rows.size() == 0 || !has_direct_product(matrix)) return std::nullopt;
  return backend::multiply_rows(
      matrix, {rows, width, backend::inner_axis_of(matrix) == summed_axis, precision},
      promote(matrix.dtype(), rows.dtype()));
}

void multiply_into(const Tensor& a, ArrayView x, MutableArrayView y,
                   const MultiplyIntoOptions& options) {
  as_operation("multiply_into", [&] {
    const std::int64_t width = common_width(a, x, y);
    check_destination(a, x, y);
    const Dtype unrounded = is_inexact(y.dtype()) ? wide_dtype(y.dtype()) : y.dtype();
    backend::Destination result{y};
    if (!backend::is_zero(options.beta) ||
        !backend::same_value(backend::cast_scalar(options.alpha, Dtype::complex128),
                             ComplexDouble{1})) {
      result.scales = {options.alpha.to(unrounded), options.beta.to(unrounded)};
    }
    if (y.size() == 0) return;
    const Array rows = x.stride() == 1 ? borrow(x) : backend::cast_array(x, x.dtype());
    if (has_direct_product(a)) {
      return backend::multiply_rows(
          a, {rows, width, backend::inner_axis_of(a) == 1, options.precision}, result);
    }
    const Dtype wide = y.dtype() == Dtype::bool_ ? Dtype::float64 : wide_dtype(y.dtype());
    const Tensor factor =
        dense_tensor(backend::as_dtype(rows, unrounded), {a.shape()[1], width}, zero_of(unrounded));
    const Array product = row_major_cells(matmul(a, factor, {.format = "dense"}));
    const Buffer sums(wide, y.size());
    backend::cast_elements(product, {0, y.size()}, wide, sums.at(0));
    result.write({wide, sums.at(0), y.size()}, 0);
  });
}

}  // namespace fibril
