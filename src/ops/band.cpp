// Diagonals and triangles.
#include <fibril/diagonals.h>
#include <fibril/layout.h>
#include <fibril/moves.h>
#include <fibril/reduce.h>

#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/cellwise.h"
#include "ops/fill.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

constexpr std::int64_t far_off = std::numeric_limits<std::int64_t>::max();

Tensor triangle(const Tensor& tensor, std::int64_t least, std::int64_t most) {
  if (tensor.ndim() == 0) throw InvalidArgument("a tensor of rank 0 has no triangles");
  const Shape& shape = tensor.shape();
  const Tensor matrices = shape.size() == 1 ? broadcast_to(tensor, {shape[0], shape[0]}) : tensor;
  const Tensor source = refill(matrices, zero_of(tensor.dtype()));
  return in_compressed_format({&tensor, 1}, source.shape(), [&](const Layout& target) {
    return backend::band(source, least, most, target);
  });
}

}  // namespace

Tensor diagonal(const Tensor& tensor, const DiagonalOptions& options) {
  return as_operation("diagonal", [&] {
    const Axes pair = normalize_axes({options.axis1, options.axis2}, tensor.ndim());
    const std::int64_t offset = std::max(options.offset, -far_off);
    const int from_zero = pair[offset < 0 ? 1 : 0];
    const int from_offset = pair[offset < 0 ? 0 : 1];
    const Axes axes = joined(other_axes(pair, tensor.ndim()), {from_zero});
    Shape shape = items_at(tensor.shape(), axes);
    shape.back() =
        std::clamp<std::int64_t>(tensor.shape()[from_offset] - std::abs(offset), 0, shape.back());

    return backend::diagonal(tensor, from_zero, from_offset, std::abs(offset),
                             {std::move(shape), Format()});
  });
}

Tensor tril(const Tensor& tensor, std::int64_t offset) {
  return as_operation("tril", [&] { return triangle(tensor, -far_off, offset); });
}

Tensor triu(const Tensor& tensor, std::int64_t offset) {
  return as_operation("triu", [&] { return triangle(tensor, offset, far_off); });
}

Tensor trace(const Tensor& tensor, const DiagonalOptions& options, std::optional<Dtype> dtype) {
  return as_operation(
      "trace", [&] { return sum(diagonal(tensor, options), {.axes = Axes{-1}, .dtype = dtype}); });
}

Tensor diag(const Tensor& tensor, std::int64_t offset) {
  return as_operation("diag", [&] {
    if (tensor.ndim() == 2) return diagonal(tensor, {offset});
    if (tensor.ndim() != 1)
      throw InvalidArgument("give a vector or a matrix, not shape ", tensor.shape());
    const std::int64_t distance = std::abs(std::max(offset, -far_off));
    const std::int64_t extent = as_extent(Natural(tensor.shape()[0]) += distance);
    const Tensor line = refill(tensor, zero_of(tensor.dtype()));
    const Array near = line.coords()[0];
    const Array far = compute(Binary::add, near, array_of(distance));
    return backend::from_columns(offset < 0 ? std::vector{far, near} : std::vector{near, far},
                                 line.data(), {{extent, extent}, Format()}, line.fill_value());
  });
}

}  // namespace fibril
