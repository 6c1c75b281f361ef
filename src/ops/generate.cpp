// Tensors made from nothing but a shape.
#include <fibril/create.h>
#include <fibril/diagonals.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

/// A COO tensor with the values at distinct random cells. If the number of cells fits an int64,
/// distinct flat indices are drawn directly.
Tensor random_cells(const Shape& shape, const Array& values, std::uint64_t seed) {
  if (const auto cells = Natural::product(shape).to_int64()) {
    const Array flat =
        backend::random_distinct(backend::derive_seed(seed, 0), *cells, values.size());
    return reshape(from_coords({flat}, values, {*cells}), shape);
  }
  // Among 2^63 cells or more, a collision is rare enough that starting over costs nothing.
  for (std::uint64_t stream = 0;;) {
    std::vector<Array> coords;
    for (const std::int64_t extent : shape) {
      coords.push_back(
          backend::random_integers(backend::derive_seed(seed, stream++), extent, values.size()));
    }
    Tensor tensor = from_coords({coords.begin(), coords.end()}, values, shape,
                                {.duplicates = Duplicates::first});
    if (tensor.nnz() == values.size()) return tensor;
  }
}

}  // namespace

Tensor zeros(const Shape& shape, const CreateOptions& options) {
  return as_operation("zeros", [&] { return full(shape, 0.0, options); });
}

Tensor full(const Shape& shape, const Scalar& value, const CreateOptions& options) {
  return as_operation("full", [&] {
    const ArrayView nothing(options.dtype.value_or(value.dtype()), nullptr, 0);
    return from_coords(std::vector(shape.size(), nothing), nothing, shape,
                       {.format = options.format, .fill_value = value});
  });
}

Tensor eye(std::int64_t size, const CreateOptions& options) { return eye(size, size, 0, options); }

Tensor random(const Shape& shape, std::int64_t nnz, const RandomOptions& options) {
  return as_operation("random", [&] {
    check_shape(shape);
    const Format format = options.format.with_ndim(static_cast<int>(shape.size()));
    if (nnz < 0 || Natural(nnz) > Natural::product(shape)) {
      throw InvalidArgument("nnz must be from 0 to the ", Natural::product(shape),
                            " cells of shape ", shape, ", not ", nnz);
    }
    const Array values =
        backend::random_values(backend::derive_seed(options.seed, 0), options.dtype, nnz);
    return asformat(random_cells(shape, values, backend::derive_seed(options.seed, 1)), format);
  });
}

Tensor full_like(const Tensor& model, const Scalar& value, const CreateOptions& options) {
  return as_operation("full_like", [&] {
    const Scalar fill = cast_scalar(value, options.dtype.value_or(model.dtype()));
    return backend::beside(model, full(model.shape(), fill, options));
  });
}

Tensor zeros_like(const Tensor& model, const CreateOptions& options) {
  return full_like(model, 0, options);
}

Tensor ones_like(const Tensor& model, const CreateOptions& options) {
  return full_like(model, 1, options);
}

}  // namespace fibril
