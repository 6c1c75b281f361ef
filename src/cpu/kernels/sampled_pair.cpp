#include "cpu/kernels/sampled_pair.h"

#include "backend/backend.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/search.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::cpu {
namespace {

/// The operand with its keys as the first levels.
Tensor with_keys_first(const SampledOperand& operand, std::int64_t probes) {
  const Tensor& tensor = operand.tensor;
  const bool has_dense_top =
      !operand.keys.empty() && is_worth_a_table(tensor.shape()[operand.keys[0]], probes);
  const int dense_levels = layout_of(tensor).is_dense() ? tensor.ndim() : int{has_dense_top};
  const Format format = listed_format(joined(operand.keys, operand.summed), dense_levels);
  if (format == tensor.format()) return tensor;
  return backend::change_layout(tensor, {tensor.shape(), format}, Order::row_major, false);
}

/// For each entry of the mask, the run of an operand's entries that lie under its coordinates.
struct SampledRuns {
  SampledRuns(const Tensor& mask, const SampledOperand& operand)
      : table(with_keys_first(operand, mask.nnz())),
        runs(table, AxisEntries(mask, operand.mask_axes)) {
    if (layout_of(table).is_dense()) return;
    const std::vector<Array> columns = collect_columns(AxisEntries(table, operand.summed));
    summed_cells = columns.size() == 1 ? as_dtype(columns[0], Dtype::int64)
                                       : ravel(columns, items_at(table.shape(), operand.summed));
  }

  Tensor table;
  Subtrees runs;
  /// Each entry's row-major position among the summed cells. Absent for a dense operand.
  Array summed_cells;
};

/// The first place in the range whose cell is at least `wanted`, by galloping search. The cost is
/// logarithmic in the distance from `range.begin`.
std::int64_t gallop_to(const std::int64_t* cells, Range range, std::int64_t wanted) {
  std::int64_t step = 1;
  for (; step < range.size() && cells[range.begin + step - 1] < wanted; step *= 2) {
    range.begin += step;
  }
  const std::int64_t* first = cells + range.begin;
  return std::lower_bound(first, first + std::min(step, range.size()), wanted) - cells;
}

/// Returns whether the sum has any term.
template <class Wide>
bool dot_of_runs(const SampledRuns& left, const SampledRuns& right, std::int64_t entry, Wide& sum) {
  const bool walks_left =
      left.summed_cells &&
      (!right.summed_cells || left.runs.slots()[entry].size() <= right.runs.slots()[entry].size());
  const SampledRuns& walked = walks_left ? left : right;
  const SampledRuns& searched = walks_left ? right : left;
  const auto* walked_cells = elements<std::int64_t>(walked.summed_cells);
  const auto* searched_cells = elements<std::int64_t>(searched.summed_cells);
  const Wide* walked_values = elements<Wide>(walked.table.storage().values());
  const Wide* searched_values = elements<Wide>(searched.table.storage().values());
  const Range run = walked.runs.slots()[entry];
  Range rest = searched.runs.slots()[entry];
  bool reached = false;
  sum = {};
  for (std::int64_t i = run.begin; i < run.end; ++i) {
    if (searched.summed_cells) {
      rest.begin = gallop_to(searched_cells, rest, walked_cells[i]);
      if (rest.size() == 0) break;
      if (searched_cells[rest.begin] != walked_cells[i]) continue;
    }
    const std::int64_t match = rest.begin + (searched.summed_cells ? 0 : walked_cells[i]);
    sum += times(walked_values[i], searched_values[match]);
    reached = true;
  }
  return reached;
}

}  // namespace

Samples sample_pair(const Tensor& mask, const SampledOperand& left, const SampledOperand& right) {
  const SampledRuns left_runs(mask, left);
  const SampledRuns right_runs(mask, right);
  const Buffer sums(left.tensor.dtype(), mask.nnz());
  const Buffer reached(Dtype::bool_, mask.nnz());
  constexpr std::int64_t usual_run = 8;
  constexpr std::int64_t batch = 256;  // Runs differ widely, so threads take a few at a time.
  visit_wide(sums.dtype(), [&]<class Wide>() {
    parallel_for(ceil_div(mask.nnz(), batch), threads_for(mask.nnz() * usual_run), [&](auto task) {
      Interruption::poll();
      for (auto i = task * batch, end = std::min(i + batch, sums.size()); i < end; ++i) {
        reached.data<bool>()[i] = dot_of_runs(left_runs, right_runs, i, sums.data<Wide>()[i]);
      }
    });
  });
  return {sums.array(), reached.array()};
}

}  // namespace fibril::cpu
