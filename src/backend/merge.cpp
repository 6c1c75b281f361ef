// Unions of two tensors' entries: element-wise functions, and the patterns that they need.
#include "cpu/kernels/merge.h"

#include <cstring>

#include "backend/backend.h"
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/view.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

using fibers::SplitEntries;

/// One operand of a merge: the cells that a tensor stores, with values that may come from
/// elsewhere.
struct Side {
  const Tensor& cells;
  Array values;
  std::optional<Scalar> fill;
  bool keeps_own = true;
};

/// Both sides have the shape of `layout`, and its order of levels.
SplitEntries merge_sides(Side left, Side right, const Layout& layout, Dtype dtype,
                         fibers::MergeLoop loop) {
  const std::int64_t entries = left.cells.nnz() + right.cells.nnz();
  const int split = split_for_merging(layout, entries);
  const bool are_tables = affords_table(layout, split, entries);
  const auto split_up = [&](Side& side) {
    return fibers::MergeSide{{are_tables ? fibers::Outline{fibers::table_of(side.cells, split)}
                                         : fibers::list_of(side.cells, split),
                              fibers::inner_of(side.cells, split), std::move(side.values)},
                             side.fill,
                             side.keeps_own};
  };
  return fibers::merge(split_up(left), split_up(right), layout.level_sizes(), dtype, loop);
}

Tensor tensor_of(SplitEntries merged, const Layout& target, const Scalar& fill, bool prune) {
  if (merged.inner.size() == 1) {
    const fibers::Fibers found{std::move(merged.outline.starts), std::move(merged.inner[0]),
                               std::move(merged.values), target.level_sizes().back(),
                               std::move(merged.outline.outer)};
    return fibers::tensor_of(prune ? fibers::prune(found, fill) : found, target, fill);
  }
  const Tensor listed = fibers::tensor_of(fibers::columns_of(merged, target.level_sizes()),
                                          merged.values, prune ? target.as_lists() : target, fill);
  return prune ? change_layout(listed, target, Order::row_major, true) : listed;
}

/// A loop whose results are the right side's values.
auto take_right(Dtype dtype) {
  return
      [width = itemsize(dtype)](const void*, const void* right, void* results, std::int64_t count) {
        std::memcpy(results, right, count * width);
      };
}

/// An operand with the tensor's pattern, and with zeros of `dtype` as its values.
Side cells_of(const Tensor& tensor, Dtype dtype) {
  return {tensor, Buffer::zeroed(dtype, tensor.nnz()).array(), Scalar(0).to(dtype)};
}

}  // namespace

Tensor merge(const cpu::BinaryKernel& kernel, const Tensor& left, const Tensor& right,
             const Layout& target) {
  const Scalar fill = kernel(left.fill_value(), right.fill_value());
  if (is_on_gpu(left)) return cuda::merge(kernel, left, right, target, fill);
  const auto fill_of = [](const Tensor& side) {
    return borrow({side.dtype(), side.fill_value().data(), 1});
  };
  // If an entry paired with the other side's fill always gives the result's fill, as in most
  // products, that side is visited only where the two sides overlap.
  const bool keeps_left = !kernel.always_gives(fill, left.storage().values(), fill_of(right));
  const bool keeps_right = !kernel.always_gives(fill, fill_of(left), right.storage().values());
  cpu::FillWatch watch(fill);
  const auto watched = [&](const void* x, const void* y, void* results, std::int64_t count) {
    kernel.loop(x, y, results, count);
    watch.look_at(results, count);
  };
  if (has_block_fibers(target, left.nnz() + right.nnz()) && fibers::has_blocks(left) &&
      fibers::has_blocks(right)) {
    const fibers::Blocks merged =
        fibers::merge({fibers::blocks_of(left).grid, left.fill_value(), keeps_left},
                      {fibers::blocks_of(right).grid, right.fill_value(), keeps_right},
                      fibers::block_shape_of(target), kernel.result, watched);
    return fibers::tensor_of(watch.has_seen_fill() ? fibers::prune(merged, fill) : merged, target,
                             fill);
  }
  SplitEntries merged = merge_sides({left, left.data(), left.fill_value(), keeps_left},
                                    {right, right.data(), right.fill_value(), keeps_right}, target,
                                    kernel.result, watched);
  return tensor_of(std::move(merged), target, fill, watch.has_seen_fill());
}

Tensor overlay(const Tensor& base, const Tensor& top) {
  const Layout target = without_padding(layout_of(base));
  return tensor_of(
      merge_sides({base, base.data(), base.fill_value()}, {top, top.data(), std::nullopt}, target,
                  base.dtype(), take_right(base.dtype())),
      target, base.fill_value(), false);
}

Tensor cells_of_either(const Tensor& a, const Tensor& b, const Layout& layout) {
  if (is_on_gpu(a)) return cuda::cells_of_either(a, b, layout);
  const Layout target = without_padding(layout);
  return tensor_of(merge_sides(cells_of(a, Dtype::bool_), cells_of(b, Dtype::bool_), target,
                               Dtype::bool_, take_right(Dtype::bool_)),
                   target, false, false);
}

Array line_up(const Tensor& operand, const Tensor& cells) {
  if (operand.nnz() == cells.nnz()) return operand.data();
  if (is_on_gpu(cells)) return backend::values_at(operand, cells);
  return merge_sides(cells_of(cells, operand.dtype()),
                     {operand, operand.data(), operand.fill_value()}, layout_of(cells),
                     operand.dtype(), take_right(operand.dtype()))
      .values;
}

}  // namespace fibril::backend
