#include <numeric>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/memory.h"
#include "core/shape.h"
#include "core/text.h"
#include "cpu/kernels/gather.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/affine_entries.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

void check_fit(const Shape& corner, const Shape& piece, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (piece.size() != shape.size() || piece[axis] > shape[axis] - corner[axis]) {
      throw InvalidArgument("a piece of shape ", piece, " at ", corner, " does not fit shape ",
                            shape);
    }
  }
}

std::vector<Affine> shifts_to(const Shape& corner, const Shape& shape) {
  std::vector<Affine> shifts(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shifts[axis] = {.offset = corner[axis], .extent = shape[axis]};
  }
  return shifts;
}

std::int64_t entries_of(std::span<const Tensor> tensors) {
  return std::transform_reduce(tensors.begin(), tensors.end(), std::int64_t{0}, std::plus{},
                               std::mem_fn(&Tensor::nnz));
}

/// Whether the result and all of the parts can have a table of fibers, in the target's order.
bool can_join_fibers(std::span<const Tensor> parts, const Layout& target) {
  const std::int64_t entries = entries_of(parts);
  if (is_on_gpu(parts[0]) || kernel_for(target, entries) != Kernel::fibers) return false;
  std::int64_t new_fibers = 0;
  return std::ranges::all_of(parts, [&](const Tensor& part) {
    if (fibers::has_table(part) && layout_of(part).orders_like(target)) return true;
    const std::optional<std::int64_t> count = fiber_count({part.shape(), target.format()});
    return count && is_worth_a_table(*count, entries) &&
           is_worth_a_table(new_fibers += *count, entries);
  });
}

/// The tensor as a table of fibers, in the order of the levels of `model`.
fibers::Fibers fibers_like(const Layout& model, const Tensor& tensor) {
  if (fibers::has_table(tensor) && layout_of(tensor).orders_like(model)) {
    return fibers::fibers_of(tensor);
  }
  const Layout table = with_fiber_starts({tensor.shape(), model.format()});
  return fibers::fibers_of(change_layout(tensor, table, Order::row_major, false));
}

}  // namespace

Tensor broadcast(const Tensor& tensor, const Shape& shape) {
  if (is_on_gpu(tensor)) return cuda::broadcast(tensor, shape);
  // The copies are the cells of a dense grid, in which the entries take the place of the first axis
  // that is not broadcast. The grid's order is already the result's order if the axes that are not
  // broadcast are adjacent.
  Shape grid = shape;
  int entry_axis = -1;
  for (int axis = tensor.ndim() - 1; axis >= 0; --axis) {
    if (tensor.shape()[axis] != 1) grid[entry_axis = axis] = 1;
  }
  if (entry_axis < 0 && tensor.nnz() == 0) {
    return cpu::empty_tensor({shape, Format()}, tensor.fill_value());
  }
  if (entry_axis >= 0) grid[entry_axis] = tensor.nnz();
  require_memory(Natural::product(grid) * (8 + itemsize(tensor.dtype()) + (4 * shape.size())),
                 cat("repeating ", tensor.nnz(), " entries throughout shape ", shape));
  const Layout dense(grid, "dense");
  const std::vector<LevelArrays> levels(grid.size());
  const cpu::StoredEntries copies(dense, levels, {});
  std::vector<Array> columns = cpu::collect_columns(copies);
  const Array entries = entry_axis < 0 ? Buffer::zeroed(Dtype::int64, copies.size()).array()
                                       : cpu::as_dtype(columns[entry_axis], Dtype::int64);
  for (int axis = 0; const Array& coordinates : tensor.coords()) {
    if (tensor.shape()[axis] != 1) columns[axis] = cpu::pick(coordinates, entries);
    ++axis;
  }
  return from_columns(columns, pick(tensor.data(), entries), {shape, Format()},
                      tensor.fill_value());
}

Tensor concatenate(std::span<const Tensor> tensors, int axis, Layout target) {
  const Scalar& fill = tensors[0].fill_value();
  if (can_join_fibers(tensors, target)) {
    std::vector<fibers::Fibers> sources;
    for (const Tensor& tensor : tensors) sources.push_back(fibers_like(target, tensor));
    const int level = target.level_of(axis, AxisPart::whole);
    const fibers::Fibers result =
        level + 1 == target.rank()
            ? fibers::join_within_fibers(sources)
            : fibers::join_fibers(sources,
                                  *cell_count(std::span(target.level_sizes()).first(level)));
    return fibers::tensor_of(result, std::move(target), fill);
  }
  std::vector<Shape> corners{Shape(target.rank())};
  for (const Tensor& tensor : tensors) {
    corners.push_back(corners.back());
    corners.back()[axis] += tensor.shape()[axis];
  }
  return place(tensors, corners, target, fill);
}

Tensor place(std::span<const Tensor> pieces, std::span<const Shape> corners, const Layout& target,
             const Scalar& fill) {
  const Shape& shape = target.shape();
  for (std::size_t k = 0; k < pieces.size(); ++k) check_fit(corners[k], pieces[k].shape(), shape);
  if (!pieces.empty() && is_on_gpu(pieces[0])) return cuda::place(pieces, corners, target, fill);
  const std::int64_t count = entries_of(pieces);
  const std::vector<int> widths = cpu::widths_for(shape);
  require_memory(Natural(count) * std::reduce(widths.begin(), widths.end(), itemsize(fill.dtype())),
                 "the result");
  const Buffer values(fill.dtype(), count);
  std::vector<Buffer> columns;
  std::vector<Array> coords;
  for (const std::int64_t extent : shape) {
    coords.push_back(columns.emplace_back(index_dtype(extent), count).array());
  }
  std::int64_t written = 0;
  for (std::size_t k = 0; k < pieces.size(); written += pieces[k++].nnz()) {
    const cpu::AxisEntries entries(pieces[k]);
    cpu::copy_entries(cpu::AffineEntries(entries, shifts_to(corners[k], shape)), columns, values,
                      written);
  }
  return cpu::build(cpu::ArrayEntries(coords, values.array()), {shape, Format()}, target, fill,
                    Duplicates::sum);
}

}  // namespace fibril::backend
