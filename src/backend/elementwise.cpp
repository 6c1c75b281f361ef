#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/dense.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/merge.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/search.h"
#include "cpu/layout/entries/strided.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

/// By axis, for a dense tensor that is broadcast to that rank.
Shape broadcast_strides(const Layout& dense, int rank) {
  const Shape by_level = strides_of(dense.level_sizes());
  Shape strides(rank);
  for (int level = 0; level < dense.rank(); ++level) {
    strides[rank - dense.rank() + dense.levels()[level].axis] = by_level[level];
  }
  return strides;
}

/// Fibers are merged whole, so one thread would get a giant one. The stream shares it out.
bool merges_fibers(const Tensor& left, const Tensor& right, const Layout& target) {
  const std::int64_t entries = left.nnz() + right.nnz();
  return fibers::has_fibers(left) && fibers::has_fibers(right) &&
         kernel_for(target, entries) == Kernel::fibers &&
         (tuning.forced_kernel || entries / *fiber_count(target) <= tuning.tile);
}

}  // namespace

Array values_at(const Tensor& operand, const Tensor& cells) {
  if (is_on_gpu(cells)) return cuda::values_at(operand, cells.coords(), cells.nnz());
  const bool is_small = cell_count(operand.shape()).value_or(cells.nnz() + 1) <= cells.nnz();
  const Tensor table =
      is_small && !layout_of(operand).is_dense()
          ? dense_tensor(backend::to_dense(operand), operand.shape(), operand.fill_value())
          : operand;
  static const Format row_major = "dense";
  if (cells.format() == row_major && cells.nnz() > 0) {
    return values_in(table, cells.shape(), {0, cells.nnz()});
  }
  if (table.nnz() == 0 || !layout_of(table).is_dense() || !fibers::has_fibers(cells)) {
    return cpu::values_at(table, cpu::AxisEntries(cells));
  }
  return fibers::read_cells(fibers::fibers_of(cells),
                            {layout_of(cells), broadcast_strides(layout_of(table), cells.ndim())},
                            table.storage().values());
}

Array values_at(const Tensor& operand, const std::vector<Array>& columns, std::int64_t count) {
  if (is_on_gpu(operand)) return cuda::values_at(operand, columns, count);
  return cpu::values_at(operand, cpu::ArrayEntries(columns, count));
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

Tensor merge(const cpu::BinaryKernel& kernel, const Tensor& left, const Tensor& right,
             const Layout& target) {
  const Scalar fill = kernel(left.fill_value(), right.fill_value());
  if (is_on_gpu(left)) return cuda::merge(kernel, left, right, target, fill);
  const auto fill_of = [](const Tensor& side) {
    return borrow({side.dtype(), side.fill_value().data(), 1});
  };
  // Where one side's entries alone give nothing, as in most products, only the overlap is visited.
  const bool keeps_left = !kernel.always_gives(fill, left.storage().values(), fill_of(right));
  const bool keeps_right = !kernel.always_gives(fill, fill_of(left), right.storage().values());
  cpu::FillWatch watch(fill);
  const auto watched = [&](const void* x, const void* y, void* results, std::int64_t count) {
    kernel.loop(x, y, results, count);
    watch.look_at(results, count);
  };
  if (merges_fibers(left, right, target)) {
    const fibers::Fibers merged = fibers::merge(
        {fibers::fibers_of(left), left.fill_value(), keeps_left},
        {fibers::fibers_of(right), right.fill_value(), keeps_right}, kernel.result, watched);
    return fibers::tensor_of(watch.has_seen_fill() ? fibers::prune(merged, fill) : merged, target,
                             fill);
  }
  if (has_block_fibers(target, left.nnz() + right.nnz()) && fibers::has_blocks(left) &&
      fibers::has_blocks(right)) {
    const fibers::Blocks merged =
        fibers::merge({fibers::blocks_of(left).grid, left.fill_value(), keeps_left},
                      {fibers::blocks_of(right).grid, right.fill_value(), keeps_right},
                      fibers::block_shape_of(target), kernel.result, watched);
    return fibers::tensor_of(watch.has_seen_fill() ? fibers::prune(merged, fill) : merged, target,
                             fill);
  }
  const auto left_entries = cpu::StoredEntries::of(left);
  const auto right_entries = cpu::StoredEntries::of(right);
  const cpu::MergedEntries merged({left_entries, left.fill_value(), keeps_left},
                                  {right_entries, right.fill_value(), keeps_right},
                                  target.level_sizes(), kernel.result, watched);
  // Trees are assembled in two passes, and it is cheaper to list the entries than to merge twice.
  const bool is_tree = std::ranges::count(target.levels(), LevelKind::compressed, &Level::kind) > 1;
  Tensor result = cpu::build_sorted(merged, target, is_tree ? target.as_lists() : target, fill);
  if (!is_tree && !watch.has_seen_fill()) return result;
  return change_layout(result, target, Order::row_major, watch.has_seen_fill());
}

}  // namespace fibril::backend
