#include "ops/move.h"

#include <fibril/join.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

/// Floor division: returns the non-negative remainder, and replaces `number` with the quotient.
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

int bytes_to_move(const Tensor& tensor) {
  return 2 * (itemsize(tensor.dtype()) + (8 * (tensor.ndim() + 1)));
}

Tensor send_slices(const Tensor& tensor, int axis, std::int64_t extent,
                   FunctionRef<Range(std::int64_t)> destinations) {
  if (is_on_gpu(tensor)) refuse_on_gpu("repeating, inserting or deleting slices");
  std::vector<Array> columns = tensor.coords();
  const auto [sources, moved] =
      backend::copies_of(columns[axis], destinations, bytes_to_move(tensor));
  for (int other = 0; other < tensor.ndim(); ++other) {
    columns[other] = other == axis ? moved : backend::pick(columns[other], sources);
  }
  return backend::from_columns(std::move(columns), backend::pick(tensor.data(), sources),
                               {with_extent(tensor.shape(), axis, extent), Format()},
                               tensor.fill_value());
}

std::vector<Tensor> split(const Tensor& tensor, const std::vector<std::int64_t>& cuts, int axis) {
  return as_operation("split", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    // Slicing an axis other than the first level reads every entry, so for many slices it is
    // cheaper to sort once.
    constexpr std::size_t worth_a_sort = 16;
    const Axes order =
        joined({axis}, layout_of(tensor).in_level_order(other_axes({axis}, tensor.ndim())));
    const bool sorts = cuts.size() >= worth_a_sort && layout_of(tensor).levels()[0].axis != axis;
    const Tensor source = sorts ? asformat(tensor, listed_format(order)) : tensor;
    const Format format = kept_layout({&tensor, 1}, tensor.shape()).format();

    std::vector<Tensor> parts;
    std::vector<Index> indices(axis + 1, Slice{});
    std::int64_t start = 0;
    for (const std::int64_t stop : joined(cuts, {tensor.shape()[axis]})) {
      indices.back() = Slice{std::exchange(start, stop), stop};
      parts.push_back(index(source, indices, {format}));
    }
    return parts;
  });
}

std::vector<Tensor> unstack(const Tensor& tensor, int axis) {
  return as_operation("unstack", [&] {
    const std::int64_t extent = tensor.shape()[normalize_axis(axis, tensor.ndim())];
    if (extent == 0) return std::vector<Tensor>();
    require_room(extent, sizeof(TensorState), "a tensor for each slice");
    const auto cuts = backend::iota(extent - 1, 1).as<std::int64_t>();
    std::vector<Tensor> slices = split(tensor, {cuts.begin(), cuts.end()}, axis);
    for (Tensor& slice : slices) slice = squeeze(slice, axis);
    return slices;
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
  return as_operation("roll", [&] {
    return backend::from_columns(
        backend::add_with_carry(tensor.coords(), first_cell, tensor.shape()), tensor.data(),
        {tensor.shape(), Format()}, tensor.fill_value());
  });
}

}  // namespace fibril
