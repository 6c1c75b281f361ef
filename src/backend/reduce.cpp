#include "cpu/kernels/reduce.h"

#include "backend/backend.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/fold.h"
#include "cpu/kernels/runs.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/groups.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

/// The sums of a block matrix along one axis are its product with ones.
Array sum_blocks(const Tensor& tensor, int kept, const cpu::Fold& fold, Dtype dtype) {
  const Array ones =
      cpu::filled_buffer(Scalar(1).to(tensor.dtype()), tensor.shape()[1 - kept]).array();
  const cpu::States states(fold, tensor.shape()[kept]);
  multiply_rows(tensor, {ones, 1, inner_axis_of(tensor) != kept, Precision::exact},
                {{fold.output(), states[0], tensor.shape()[kept]}});
  return states.merge_chunks(1, tensor.shape()[kept], dtype);
}

/// How a reduction reaches the entries.
enum class Walk : std::uint8_t {
  whole,   ///< Nothing is kept, so any format's values are one run.
  blocks,  ///< One axis of a block matrix is kept.
  along,   ///< The first few levels are kept, so each group is a run of fibers.
  across,  ///< The last level is kept.
  stream,
};

Walk walk_for(const Tensor& tensor, const Axes& kept, const cpu::Fold& fold) {
  if (fold.needs_positions() || tuning.forced_kernel == Kernel::stream) return Walk::stream;
  if (kept.empty() && tensor.nnz() <= fibers::most_entries) return Walk::whole;
  if (kept.size() == 1 && fibers::has_blocks(tensor) &&
      is_worth_a_table(std::ranges::max(tensor.shape()), tensor.nnz())) {
    return Walk::blocks;
  }
  if (!fibers::has_fibers(tensor)) return Walk::stream;
  const std::span levels(layout_of(tensor).levels());
  if (kept.size() < levels.size() &&
      std::ranges::equal(kept, levels.first(kept.size()), {}, {}, &Level::axis)) {
    return Walk::along;
  }
  const bool is_across =
      kept == Axes{levels.back().axis} && is_worth_a_table(tensor.shape()[kept[0]], tensor.nnz());
  return is_across ? Walk::across : Walk::stream;
}

/// A result for every cell, unless it takes a stream.
std::optional<Array> fold_fibers(const Tensor& tensor, const Axes& kept, const cpu::Fold& fold,
                                 Dtype dtype) {
  switch (walk_for(tensor, kept, fold)) {
    case Walk::whole: {
      const fibers::Fibers all = fibers::single_fiber({}, tensor.data(), 0);
      return fibers::fold_along(all.starts, all.values, fold, dtype);
    }
    case Walk::blocks: {
      // A complex infinity times one has a NaN in it.
      if (fold.is_plain_sum() && !is_complex(tensor.dtype()))
        return sum_blocks(tensor, kept[0], fold, dtype);
      const Layout plain = without_blocks(layout_of(tensor));
      return fold_fibers(change_layout(tensor, plain, Order::row_major, false), kept, fold, dtype);
    }
    case Walk::along: {
      const fibers::Fibers all = fibers::fibers_of(tensor);
      const std::int64_t cells = *cell_count(items_at(tensor.shape(), kept));
      return fibers::fold_along(fibers::every_nth_start(all.starts, all.count() / cells),
                                all.values, fold, dtype);
    }
    case Walk::across:
      return fibers::fold_across(levels_of(tensor).back().coordinates, tensor.shape()[kept[0]],
                                 tensor.storage().values(), fold, dtype);
    default: return std::nullopt;
  }
}

/// Where the CPU's kernel would cut the sums.
Summation summation_of(const Tensor& tensor, const Axes& kept, const cpu::Fold& fold) {
  switch (walk_for(tensor, kept, fold)) {
    case Walk::blocks: refuse_on_gpu("reducing one axis of a block matrix, unlike one of CSR,");
    case Walk::across:
      return {Summation::Cuts::parts,
              fibers::scatter_chunks(tensor.nnz(), tensor.shape()[kept[0]])};
    case Walk::stream: return cpu::summation_of(tensor, kept, fold);
    default: return {Summation::Cuts::chunks};
  }
}

/// One result for each run of the values, which stands for cells[run] cells.
Array fold_runs(fibers::Starts starts, const Array& given, const Array& cells,
                const FoldOptions& options, Dtype dtype) {
  const auto fold = cpu::make_fold(options);
  const Array values = cpu::as_dtype(given, fold->input());
  const Buffer results(fold->output(), cells.size());
  fibers::for_runs(starts, [&](std::int64_t run, Range entries) {
    alignas(16) std::array<std::byte, cpu::largest_state> state;
    fold->clear(state.data(), 1);
    fold->add(state.data(), nullptr, address_of(values, entries.begin), nullptr, entries.size());
    fold->finish_group(state.data(), elements<std::int64_t>(cells)[run], results.at(run));
  });
  return cpu::as_dtype(results.array(), dtype);
}

}  // namespace

Tensor reduce_ragged(const Tensor& tensor, int kept, const Tensor& cells,
                     const FoldOptions& options, Dtype dtype) {
  const Layout target({tensor.shape().begin(), tensor.shape().begin() + kept}, Format());
  const auto entries = cpu::StoredEntries::of(tensor);
  const cpu::Groups groups(entries, kept);
  const Array starts = groups.starts();
  const std::vector<Array> columns = groups.coordinates();
  const Array results = fold_runs(starts.as<std::int64_t>(), tensor.data(),
                                  values_at(cells, columns, groups.size()), options, dtype);
  return cpu::build_sorted(cpu::ArrayEntries(columns, results), target, target,
                           Scalar(0).to(dtype));
}

Array reduce_unstored(const Array& cells, const FoldOptions& options, Dtype dtype) {
  const Array starts = Buffer::zeroed(Dtype::int64, cells.size() + 1).array();
  return fold_runs(starts.as<std::int64_t>(), Buffer(options.fill.dtype(), 0).array(), cells,
                   options, dtype);
}

Tensor reduce(const Tensor& tensor, const Axes& kept, const FoldOptions& options, Dtype dtype) {
  const auto fold = cpu::make_fold(options);
  if (is_on_gpu(tensor)) {
    return cuda::reduce(tensor, kept, options, cpu::result_of_nothing(*fold, dtype),
                        backend::summation_of(tensor, kept, *fold));
  }
  Layout target(items_at(tensor.shape(), kept), Format());
  const std::optional<Array> cells = fold_fibers(tensor, kept, *fold, dtype);
  if (!cells) {
    const auto [folded, has_fills] = cpu::reduce(tensor, kept, *fold, dtype);
    if (!has_fills && folded.format() == target.format()) return folded;
    return change_layout(folded, std::move(target), Order::row_major, has_fills);
  }
  const Scalar fill = cpu::result_of_nothing(*fold, dtype);
  const fibers::Fibers line = fibers::fiber_of_cells(*cells, fill);
  if (kept.empty())
    return TensorState::make(std::move(target), {{}, line.values}, fill, line.entries());
  if (kept.size() == 1) return fibers::tensor_of(line, std::move(target), fill);
  return change_layout(fibers::tensor_of(line, {{line.extent}, Format()}, fill), std::move(target),
                       Order::row_major, false);
}

}  // namespace fibril::backend
