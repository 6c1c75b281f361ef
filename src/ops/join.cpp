#include <fibril/join.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/entries/lists.h"
#include "backend/cpu/entries/stored_entries.h"
#include "backend/cpu/simd/values.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

Shape concatenated_shape(const std::vector<Tensor>& tensors, int axis) {
  Shape shape = tensors[0].shape();
  Natural length;
  for (const Tensor& tensor : tensors) {
    if (tensor.ndim() == tensors[0].ndim()) shape[axis] = tensor.shape()[axis];
    if (tensor.shape() != shape) {
      throw InvalidArgument("shapes ", tensors[0].shape(), " and ", tensor.shape(),
                            " may differ only in the extent of axis ", axis);
    }
    length += shape[axis];
  }
  shape[axis] = as_extent(length);
  return shape;
}

}  // namespace

Tensor concatenate(const std::vector<Tensor>& tensors, int axis) {
  return as_operation("concatenate", [&] {
    if (tensors.empty()) throw InvalidArgument("there must be at least one tensor");
    axis = normalize_axis(axis, tensors[0].ndim());
    const Shape shape = concatenated_shape(tensors, axis);
    const Scalar fill = joined_fill(tensors, common_dtype(tensors), shape);

    return backend::concatenate(refill(tensors, fill), axis, kept_layout(tensors, shape));
  });
}

Tensor stack(const std::vector<Tensor>& tensors, int axis) {
  return as_operation("stack", [&] {
    std::vector<Tensor> layers;
    for (const Tensor& tensor : tensors) {
      Shape shape = tensor.shape();
      shape.insert(shape.begin() + normalize_axis(axis, tensor.ndim() + 1), 1);
      layers.push_back(relayout(tensor, {shape, Format()}));
    }
    return concatenate(layers, axis);
  });
}

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  return as_operation("broadcast_to", [&] {
    const Layout target(shape, Format());
    if (broadcast_shapes(tensor.shape(), shape) != shape) {
      throw InvalidArgument("shape ", tensor.shape(), " does not broadcast to ", shape);
    }
    Tensor source = relayout(tensor, {with_rank(tensor.shape(), target.rank()), Format()});
    if (source.shape() == shape) return source;

    // The copies are the cells of a dense grid, in which the entries take the place of the first
    // axis that stays. That is their final order if the axes that stay are neighbours.
    Shape grid = shape;
    int entry_axis = -1;
    for (int axis = target.rank() - 1; axis >= 0; --axis) {
      if (source.shape()[axis] != 1) grid[entry_axis = axis] = 1;
    }
    if (entry_axis < 0 && source.nnz() == 0) return full(shape, tensor.fill_value());
    if (entry_axis >= 0) grid[entry_axis] = source.nnz();
    require_memory(Natural::product(grid) * (8 + itemsize(tensor.dtype()) + (4 * shape.size())),
                   cat("repeating ", source.nnz(), " entries throughout shape ", shape));
    const Layout dense(grid, "dense");
    const std::vector<LevelArrays> levels(grid.size());
    const cpu::StoredEntries copies(dense, levels, {});
    std::vector<Array> columns = cpu::collect_columns(copies);
    const Array entries = entry_axis < 0 ? Buffer::zeroed(Dtype::int64, copies.size()).array()
                                         : cpu::as_dtype(columns[entry_axis], Dtype::int64);
    for (int axis = 0; const Array& coordinates : source.coords()) {
      if (source.shape()[axis] != 1) columns[axis] = cpu::pick(coordinates, entries);
      ++axis;
    }
    return cpu::build(cpu::ArrayEntries(columns, cpu::pick(source.data(), entries)), target, target,
                      tensor.fill_value(), Duplicates::first);
  });
}

}  // namespace fibril
