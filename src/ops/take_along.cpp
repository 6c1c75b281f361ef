#include <fibril/elementwise.h>
#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/stored.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/key.h"

namespace fibril {
namespace {

Tensor index_tensor(const Array& indices, const Shape& shape) {
  return dense_tensor(indices, shape, zero_of(indices.dtype()));
}

// In `take_at_every_cell` and `take_at_entries`, the axes of `picks` match the tensor's first axes.

Tensor take_at_every_cell(const Tensor& tensor, const Tensor& picks, int axis) {
  std::vector<KeyItem> items;
  for (int k = 0; k < picks.ndim(); ++k) {
    const std::int64_t extent = tensor.shape()[k];
    items.emplace_back(k == axis ? picks
                                 : index_tensor(backend::iota(extent),
                                                with_extent(Shape(picks.ndim(), 1), k, extent)));
  }
  return get(tensor, {tensor.shape(), items});
}

/// Each entry of `picks` selects cells, and the fill of `picks` selects a whole slice. So the cost
/// follows the entries of `picks` and of the tensor.
Tensor take_at_entries(const Tensor& tensor, const Tensor& picks, int axis) {
  Shape shape = tensor.shape();
  const std::vector<Array> cells = picks.coords();
  std::vector<KeyItem> items;
  for (int k = 0; k < picks.ndim(); ++k) {
    if (k != axis && shape[k] != 1 && shape[k] != picks.shape()[k]) {
      throw OutOfRange("indices of shape ", picks.shape(), " do not fit shape ", tensor.shape());
    }
    const Array own = shape[k] == 1 ? Buffer::zeroed(Dtype::int32, picks.nnz()).array() : cells[k];
    items.emplace_back(index_tensor(k == axis ? picks.data() : own, {picks.nnz()}));
    shape[k] = picks.shape()[k];
  }
  const Tensor found = get(tensor, {tensor.shape(), items});
  std::vector<Array> rest = found.coords();
  const Array entries = backend::as_dtype(rest[0], Dtype::int64);
  rest.erase(rest.begin());
  const Tensor named = backend::from_columns(joined(backend::pick(cells, entries), rest),
                                             found.data(), {shape, Format()}, tensor.fill_value());

  const Tensor usual =
      broadcast_to(take(tensor, {picks.dtype(), picks.fill_value().data(), 1}, axis), shape);
  std::vector<Array> usual_cells = usual.coords();
  usual_cells.resize(picks.ndim());
  const Array stays = backend::values_at(logical_not(pattern(picks)), usual_cells, usual.nnz());
  return backend::overlay(backend::keep_flagged(usual, stays), named);
}

}  // namespace

Tensor take_along_axis(const Tensor& tensor, const Tensor& indices, int axis) {
  return as_operation("take_along_axis", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    if (indices.ndim() != tensor.ndim()) {
      throw InvalidArgument("indices of shape ", indices.shape(), " need the rank of ",
                            tensor.shape());
    }
    if (!is_integer(indices.dtype()))
      throw OutOfRange("indices must be integers, not ", indices.dtype());
    // An axis that the indices do not vary along is taken whole, however long it is.
    Axes named = all_axes(tensor.ndim());
    std::erase_if(named, [&](int k) { return k != axis && indices.shape()[k] == 1; });
    const Axes order = joined(named, other_axes(named, tensor.ndim()));
    const Shape shape = items_at(indices.shape(), named);
    const Tensor source = transpose(tensor, order);
    const int place = places_of({axis}, named)[0];
    const Tensor taken =
        stores_every_cell(indices)
            ? take_at_every_cell(source, index_tensor(row_major_cells(indices), shape), place)
            : take_at_entries(source, reshape(indices, shape, {.format = Format()}), place);
    return transpose(taken, inverse(order), {Format()});
  });
}

}  // namespace fibril
