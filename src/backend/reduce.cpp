#include "backend/backend.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/fold.h"
#include "cpu/kernels/view.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

/// One result for each cell of the kept axes, or only for the cells that `outer` lists if it is not
/// empty.
struct Folded {
  Array results;
  std::vector<Array> outer{};
};

/// How a reduction reaches the entries.
enum class Walk : std::uint8_t {
  along,   ///< Each group is a fiber, once the entries are in the order of the kept axes.
  across,  ///< The entries stay as they are, and each goes to its group's place in a table.
  blocks,  ///< One axis of a block matrix is kept.
};

Walk walk_for(const Tensor& tensor, const Axes& kept, const cpu::Fold& fold) {
  if (fold.needs_positions() || leads_with(layout_of(tensor), kept)) return Walk::along;
  if (kept.size() == 1 && fibers::has_blocks(tensor) &&
      is_worth_a_table(std::ranges::max(tensor.shape()), tensor.nnz())) {
    return Walk::blocks;
  }
  return affords_totals(items_at(tensor.shape(), kept), tensor.nnz()) ? Walk::across : Walk::along;
}

Folded fold_along(const Tensor& tensor, const Axes& kept, const cpu::Fold& fold, Dtype dtype) {
  const int split = static_cast<int>(kept.size());
  if (!fold.needs_positions() && leads_with(layout_of(tensor), kept)) {
    auto [starts, outer] = fibers::outline_of(tensor, split);
    return {fibers::fold_along(starts, tensor.data(), fold, dtype), std::move(outer)};
  }
  // Positions must come in order, so the entries are then sorted on the reduced axes too.
  const Axes placing = fold.needs_positions() ? other_axes(kept, tensor.ndim()) : Axes();
  cpu::AxisEntries entries(tensor, joined(kept, placing));
  entries.sort_on(entries.column_count());
  auto [starts, outer] = leads_with(layout_of(tensor), kept) ? fibers::outline_of(tensor, split)
                                                             : cpu::list_fibers(entries, split);
  std::vector<Array> places =
      cpu::collect_columns(entries, other_axes(all_axes(split), entries.column_count()));
  std::ranges::transform(places, places.begin(), fibers::at_least_32_bits);
  const std::vector<fibers::Indices> columns(places.begin(), places.end());
  const Shape extents = items_at(tensor.shape(), placing);
  return {fibers::fold_along(starts, cpu::collect_values(entries), fold, dtype, {columns, extents}),
          std::move(outer)};
}

Folded fold_across(const Tensor& tensor, const Axes& kept, const cpu::Fold& fold, Dtype dtype) {
  const Layout& layout = layout_of(tensor);
  const Shape shape = items_at(tensor.shape(), kept);
  const bool keeps_last = !layout.is_blocked() && kept == Axes{layout.levels().back().axis};
  const fibers::Keys keys(keeps_last ? fibers::inner_of(tensor, layout.rank() - 1)
                                     : cpu::collect_columns(cpu::AxisEntries(tensor, kept)),
                          strides_of(shape));
  return {fibers::fold_across(keys, *cell_count(shape), tensor.data(), fold, dtype)};
}

/// The sums of a block matrix along one axis are its product with ones.
Array sum_blocks(const Tensor& tensor, int kept, const cpu::Fold& fold, Dtype dtype) {
  const Array ones =
      cpu::filled_buffer(Scalar(1).to(tensor.dtype()), tensor.shape()[1 - kept]).array();
  const cpu::States states(fold, tensor.shape()[kept]);
  multiply_rows(tensor, {ones, 1, inner_axis_of(layout_of(tensor)) != kept, Precision::exact},
                {{fold.output(), states[0], tensor.shape()[kept]}});
  return states.merge_chunks(1, tensor.shape()[kept], dtype);
}

Folded fold_groups(const Tensor& tensor, const Axes& kept, const cpu::Fold& fold, Dtype dtype) {
  const Walk walk = walk_for(tensor, kept, fold);
  if (walk == Walk::along) return fold_along(tensor, kept, fold, dtype);
  if (walk == Walk::across) return fold_across(tensor, kept, fold, dtype);
  // Multiplying a complex infinity by one gives a NaN part, so complex sums avoid `sum_blocks`.
  if (fold.is_plain_sum() && !is_complex(tensor.dtype())) {
    return {sum_blocks(tensor, kept[0], fold, dtype)};
  }
  const Layout plain = without_blocks(layout_of(tensor));
  return fold_groups(change_layout(tensor, plain, Order::row_major, false), kept, fold, dtype);
}

}  // namespace

Tensor reduce_ragged(const Tensor& tensor, int kept, const Tensor& cells,
                     const FoldOptions& options, Dtype dtype) {
  const auto [starts, outer] = fibers::list_of(tensor, kept);
  const Array results =
      fibers::fold_ragged(starts, tensor.data(), values_at(cells, outer, starts.size() - 1),
                          *cpu::make_fold(options), dtype);
  return fibers::tensor_of(outer, results,
                           {{tensor.shape().begin(), tensor.shape().begin() + kept}, Format()},
                           Scalar(0).to(dtype));
}

Array reduce_unstored(const Array& cells, const FoldOptions& options, Dtype dtype) {
  return fibers::fold_ragged(Buffer::zeroed(Dtype::int32, cells.size() + 1).array(),
                             Buffer(options.fill.dtype(), 0).array(), cells,
                             *cpu::make_fold(options), dtype);
}

Tensor reduce(const Tensor& tensor, const Axes& kept, const FoldOptions& options, Dtype dtype) {
  const auto fold = cpu::make_fold(options);
  const Scalar fill = cpu::result_of_nothing(*fold, dtype);
  if (is_on_gpu(tensor)) return cuda::reduce(tensor, kept, options, fill);
  Layout target(items_at(tensor.shape(), kept), Format());
  auto [results, outer] = fold_groups(tensor, kept, *fold, dtype);
  if (!outer.empty() && !holds_fill(results, fill)) {
    return fibers::tensor_of(std::move(outer), results, std::move(target), fill);
  }
  // Find the indices of the results that differ from the fill, and convert them to coordinates.
  const fibers::Fibers found = fibers::fiber_of_cells(results, fill);
  if (!outer.empty()) {
    for (Array& column : outer) column = fibers::look_up(column, found.inner);
  } else if (!kept.empty()) {
    outer = kept.size() == 1 ? std::vector{found.inner} : unravel(found.inner, target.shape());
  }
  return fibers::tensor_of(std::move(outer), found.values, std::move(target), fill);
}

}  // namespace fibril::backend
