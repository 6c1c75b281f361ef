// NumPy's products that are composed of other products.
#include <fibril/diagonals.h>
#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/products.h>
#include <fibril/reduce.h>

#include <bit>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"

namespace fibril {
namespace {

Tensor conjugate_of(const Tensor& tensor) {
  return is_complex(tensor.dtype()) ? conj(tensor) : tensor;
}

/// Floats are multiplied and summed as doubles, and rounded once.
Tensor sum_of_products(const Tensor& a, const Tensor& b, const std::optional<Axes>& axes) {
  const Dtype dtype = promote(a.dtype(), b.dtype());
  const Dtype wide = is_inexact(dtype) ? wide_dtype(dtype) : dtype;
  return astype(sum(astype(a, wide) * astype(b, wide), {.axes = axes, .dtype = wide}), dtype);
}

Tensor last_axis_with(int axis, const Tensor& a, const Tensor& b, const ProductOptions& options) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return tensordot(a, b, {-1}, {axis}, options);
}

}  // namespace

Tensor dot(const Tensor& a, const Tensor& b, const ProductOptions& options) {
  return as_operation("dot", [&] { return last_axis_with(b.ndim() > 1 ? -2 : -1, a, b, options); });
}

Tensor inner(const Tensor& a, const Tensor& b, const ProductOptions& options) {
  return as_operation("inner", [&] { return last_axis_with(-1, a, b, options); });
}

Tensor matrix_power(const Tensor& matrix, std::int64_t power) {
  return as_operation("matrix_power", [&] {
    const Shape& shape = matrix.shape();
    if (shape.size() < 2 || shape.back() != shape.end()[-2]) {
      throw InvalidArgument("shape ", shape, " is not of square matrices");
    }
    if (power < 0)
      throw InvalidArgument("the power ", power, " needs an inverse, which is rarely sparse");
    if (power == 0) {
      const Tensor identity = broadcast_to(eye(shape.back(), {matrix.dtype()}), shape);
      const bool is_compressed =
          shape.size() == 2 && (matrix.format() == "csr" || matrix.format() == "csc");
      return is_compressed ? asformat(identity, unpinned_format(matrix)) : identity;
    }
    Tensor result = power == 1 ? copy(matrix) : matrix;
    for (auto bit = std::bit_floor(static_cast<std::uint64_t>(power)) / 2; bit > 0; bit /= 2) {
      result = matmul(result, result);
      if ((power & bit) != 0) result = matmul(result, matrix);
    }
    return result;
  });
}

Tensor outer(const Tensor& a, const Tensor& b) {
  return as_operation("outer", [&] { return expand_dims(ravel(a), 1) * ravel(b); });
}

Tensor vecdot(const Tensor& a, const Tensor& b, int axis) {
  return as_operation("vecdot", [&] {
    const Tensor left = moveaxis(a, axis, -1);
    const Tensor right = moveaxis(b, axis, -1);
    if (left.shape().back() != right.shape().back()) {
      throw InvalidArgument("vectors of ", left.shape().back(), " and ", right.shape().back(),
                            " cells do not pair up");
    }
    return sum_of_products(conjugate_of(left), right, Axes{-1});
  });
}

Tensor vdot(const Tensor& a, const Tensor& b) {
  return as_operation("vdot", [&] {
    if (Natural::product(a.shape()) != Natural::product(b.shape())) {
      throw InvalidArgument("shapes ", a.shape(), " and ", b.shape(),
                            " differ in their numbers of cells");
    }
    const Tensor left = conjugate_of(a);
    const Tensor right = b.shape() == a.shape() ? b : reshape(b, a.shape());
    if (backend::is_zero(a.fill_value()) && backend::is_zero(b.fill_value())) {
      return tensordot(left, right, all_axes(a.ndim()), all_axes(a.ndim()));
    }
    return sum_of_products(left, right, std::nullopt);
  });
}

Tensor cross(const Tensor& a, const Tensor& b) {
  return as_operation("cross", [&] {
    const auto components = [](const Tensor& vectors) {
      if (const auto length = vectors.shape()[normalize_axis(-1, vectors.ndim())]; length != 3) {
        throw InvalidArgument("the vectors need 3 cells, not ", length);
      }
      return unstack(vectors, -1);
    };
    const std::vector<Tensor> u = components(a);
    const std::vector<Tensor> v = components(b);
    const auto component = [&](int i, int j) { return (u[i] * v[j]) - (u[j] * v[i]); };
    return stack({component(1, 2), component(2, 0), component(0, 1)}, -1);
  });
}

}  // namespace fibril
