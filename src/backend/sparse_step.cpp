#include <fibril/create.h>
#include <fibril/layout.h>

#include "backend/steps.h"
#include "core/shape.h"
#include "cpu/kernels/lookup.h"
#include "cpu/kernels/wide_product.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/groups.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/search.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

/// Gives each of the right operand's entries one number for its coordinates on the axes that only
/// it has: their flat index, or where that could far exceed the entries, their rank among those in
/// use.
class ColumnNumbers {
 public:
  ColumnNumbers(const Tensor& right, const Axes& axes) : extents_(items_at(right.shape(), axes)) {
    const cpu::AxisEntries entries(right, axes);
    const cpu::ArrayEntries cells(cpu::collect_columns(entries), right.data());
    const Layout by_axis(extents_, Format());
    if (Natural::product(extents_) <= Natural(std::max(tuning.direct_columns, 4 * right.nnz()))) {
      count = merged_extent(extents_);
      const Remap flat = plan_remap(by_axis, {{count}, Format()}, Order::row_major);
      numbers = cpu::collect_columns(cpu::RemappedEntries(cells, flat))[0];
      return;
    }
    const Tensor used = cpu::build(cells, by_axis, by_axis, right.fill_value(), Duplicates::first);
    count = used.nnz();
    const Tensor numbered =
        TensorState::make(by_axis, {levels_of(used), cpu::iota(count)}, std::int64_t{0}, count);
    numbers = cpu::values_at(numbered, cells);
    used_ = used.coords();
  }

  /// Columns for these numbers, and their extents, which have the cells of the axes.
  std::pair<std::vector<Array>, Shape> decode(const Array& some) const {
    if (used_.empty()) return {{some}, {count}};
    return {cpu::pick(used_, some), extents_};
  }

  Array numbers;
  std::int64_t count;

 private:
  Shape extents_;
  std::vector<Array> used_;
};

/// Reads each of the left's entries, and looks up the fiber of the right that it meets.
Term multiply_from_left(const Term& left, const Term& right, const Contraction& contraction) {
  const Labels shared = labels_in(left.labels, right.labels);
  const Labels rows = left.in_level_order(contraction.kept);
  const Labels across = labels_not_in(right.labels, shared);
  const Labels labels = joined(rows, across);
  const Layout target(items_at(contraction.extents, labels), Format());
  if (left.tensor.nnz() == 0 || right.tensor.nnz() == 0) {
    return {zeros(target.shape(), {contraction.dtype}), labels};
  }

  const Labels left_order = joined(rows, labels_not_in(shared, rows));
  cpu::AxisEntries entries(left.tensor, left.axes_of(left_order));
  entries.sort_on(static_cast<int>(rows.size()));
  const cpu::Groups groups(entries, static_cast<int>(rows.size()));

  const Lookup lookup(right.tensor, right.axes_of(shared), entries.size());
  const Axes key_columns = places_of(items_at(right.labels, lookup.keys), left_order);
  const cpu::Subtrees fibers(
      lookup.table,
      cpu::ArrayEntries(items_at(cpu::collect_columns(entries), key_columns), entries.size()));
  const ColumnNumbers numbers(lookup.table, right.axes_of(across));
  const cpu::ProductRows product = cpu::multiply_sparse(
      {.left_starts = groups.starts(),
       .fibers = fibers.slots(),
       .left_values = cpu::as_dtype(cpu::collect_values(entries), contraction.dtype),
       .right_values = cpu::as_dtype(lookup.table.data(), contraction.dtype),
       .right_columns = numbers.numbers,
       .column_count = numbers.count});

  std::vector<Array> row_columns = groups.coordinates();
  for (Array& column : row_columns) column = cpu::repeat(column, product.starts);
  const auto [columns, extents] = numbers.decode(product.columns);
  const Layout source(joined(items_at(contraction.extents, rows), extents), Format());
  return {cpu::build_sorted(cpu::ArrayEntries(joined(row_columns, columns), product.values), source,
                            target, Scalar(0).to(contraction.dtype)),
          labels};
}

}  // namespace

Term multiply_sparse_pair(const Term& left, const Term& right, const Contraction& contraction) {
  // A small operand should pick its fibers from a large one that is stored by them, as a vector
  // picks columns from CSC. With one shared label, the terms of a sum keep their order.
  const Labels shared = labels_in(left.labels, right.labels);
  const bool right_picks = is_far_smaller(right.tensor.nnz(), left.tensor.nnz()) &&
                           shared.size() == 1 && left.in_level_order(left.labels)[0] == shared[0];
  return right_picks ? multiply_from_left(right, left, contraction)
                     : multiply_from_left(left, right, contraction);
}

}  // namespace fibril
