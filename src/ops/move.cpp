#include "ops/move.h"

#include <fibril/join.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

/// Takes the remainder that is not negative, and leaves the quotient, rounded down.
std::int64_t take_digit(std::int64_t& number, std::int64_t base) {
  const std::int64_t remainder = number % base;
  number = (number / base) - (remainder < 0 ? 1 : 0);
  return remainder < 0 ? remainder + base : remainder;
}

}  // namespace

Tensor slice_along(const Tensor& tensor, int axis, const Slice& slice) {
  std::vector<Index> indices(axis + 1, Slice{});
  indices.back() = slice;
  return index(tensor, indices);
}

std::vector<Tensor> split(const Tensor& tensor, const std::vector<std::int64_t>& cuts, int axis) {
  return as_operation("split", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    std::vector<Tensor> parts;
    std::int64_t start = 0;
    for (const std::int64_t stop : joined(cuts, {tensor.shape()[axis]})) {
      parts.push_back(slice_along(tensor, axis, {std::exchange(start, stop), stop}));
    }
    return parts;
  });
}

Tensor flip(const Tensor& tensor, const std::optional<Axes>& axes) {
  return as_operation("flip", [&] {
    std::vector<Index> indices(tensor.ndim(), Slice{});
    for (const int axis : axes ? normalize_axes(*axes, tensor.ndim()) : all_axes(tensor.ndim())) {
      indices[axis] = Slice{.step = -1};
    }
    return index(tensor, indices, {Format()});
  });
}

Tensor roll(const Tensor& tensor, std::int64_t shift, std::optional<int> axis) {
  return as_operation("roll", [&] {
    const Shape& shape = tensor.shape();
    if (axis) axis = normalize_axis(*axis, tensor.ndim());
    if (tensor.nnz() == 0) return asformat(tensor, Format());
    if (axis) {
      const std::int64_t cut = shape[*axis] - take_digit(shift, shape[*axis]);
      const std::vector<Tensor> parts = split(asformat(tensor, Format()), {cut}, *axis);
      return concatenate({parts[1], parts[0]}, *axis);
    }
    Shape first_cell(shape.size());
    for (std::size_t k = shape.size(); k-- > 0;) first_cell[k] = take_digit(shift, shape[k]);
    return roll_cells(tensor, first_cell);
  });
}

Tensor roll_cells(const Tensor& tensor, const Shape& first_cell) {
  return backend::from_columns(backend::add_with_carry(tensor.coords(), first_cell, tensor.shape()),
                               tensor.data(), {tensor.shape(), Format()}, tensor.fill_value());
}

}  // namespace fibril
