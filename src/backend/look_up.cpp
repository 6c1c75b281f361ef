// Reading a tensor at the cells that another stores, or at any list of cells.
#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/dense.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/entries/search.h"
#include "cpu/layout/entries/strided.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

/// The stride of each axis of a dense tensor that is broadcast to `rank` axes.
Shape broadcast_strides(const Layout& dense, int rank) {
  const Shape by_level = strides_of(dense.level_sizes());
  Shape strides(rank);
  for (int level = 0; level < dense.rank(); ++level) {
    strides[rank - dense.rank() + dense.levels()[level].axis] = by_level[level];
  }
  return strides;
}

/// The operand in the form in which `count` cells are read fastest. Lists such as COO are given a
/// table of their fibers' starts, unless finding the starts would cost more than the searches.
Tensor ready_for_reading(const Tensor& operand, std::int64_t count) {
  const Layout& layout = layout_of(operand);
  if (!layout.is_dense() && cell_count(operand.shape()).value_or(count + 1) <= count) {
    return dense_tensor(backend::to_dense(operand), operand.shape(), operand.fill_value());
  }
  if (!is_lists(layout) || !fibers::has_table(operand) || count < operand.nnz() / 16)
    return operand;
  return change_layout(operand, with_fiber_starts(layout), Order::row_major, false);
}

}  // namespace

Array values_at(const Tensor& operand, const Tensor& cells) {
  if (is_on_gpu(cells)) return cuda::values_at(operand, cells.coords(), cells.nnz());
  const Tensor table = ready_for_reading(operand, cells.nnz());
  static const Format row_major = "dense";
  if (cells.format() == row_major && cells.nnz() > 0) {
    return values_in(table, cells.shape(), {0, cells.nnz()});
  }
  if (table.nnz() == 0 || !layout_of(table).is_dense() || !fibers::has_table(cells)) {
    return cpu::values_at(table, cpu::AxisEntries(cells));
  }
  return fibers::read_cells(fibers::fibers_of(cells),
                            {layout_of(cells), broadcast_strides(layout_of(table), cells.ndim())},
                            table.storage().values());
}

Array values_at(const Tensor& operand, const std::vector<Array>& columns, std::int64_t count) {
  if (is_on_gpu(operand)) return cuda::values_at(operand, columns, count);
  return cpu::values_at(ready_for_reading(operand, count), cpu::ArrayEntries(columns, count));
}

Array values_in(const Tensor& operand, const Shape& shape, Range positions) {
  const Layout& layout = layout_of(operand);
  if (is_on_gpu(operand) || !layout.is_dense() || operand.nnz() == 0) {
    const Array numbers = iota_beside(operand, positions.size(), positions.begin);
    return values_at(operand, unravel(numbers, shape), positions.size());
  }
  return cpu::read_strided(operand.storage().values(), shape,
                           broadcast_strides(layout, static_cast<int>(shape.size())), positions);
}

Scalar fetch_cell(const Tensor& tensor, std::span<const std::int64_t> cell) {
  std::vector<Array> columns;
  for (const std::int64_t index : cell) columns.push_back(filled_beside(tensor, index, 1));
  return first_of(cuda::values_at(tensor, columns, 1));
}

}  // namespace fibril::backend
