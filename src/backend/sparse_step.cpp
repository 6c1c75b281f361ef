#include "backend/steps.h"
#include "core/shape.h"
#include "cpu/kernels/keys.h"
#include "cpu/kernels/locality.h"
#include "cpu/kernels/lookup.h"
#include "cpu/kernels/products.h"
#include "cpu/kernels/sort.h"
#include "cpu/kernels/view.h"
#include "cpu/kernels/wide_product.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/observed_order.h"
#include "cpu/layout/entries/outline.h"
#include "cpu/layout/entries/search.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

/// Gives each entry of the right operand a column number, which stands for its coordinates on the
/// axes that only the right operand has. The number is the flat index of those coordinates. If flat
/// indices could far exceed the number of entries, it is their rank among the coordinates in use.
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

  /// Converts column numbers back to columns of coordinates, and gives their extents. Flat indices
  /// stay one column, whose extent is the product of the axes' extents.
  std::pair<std::vector<Array>, Shape> decode(const Array& some) const {
    if (used_.empty()) return {{some}, {count}};
    return {cpu::pick(used_, cpu::as_dtype(some, Dtype::int64)), extents_};
  }

  Array numbers;
  std::int64_t count;

 private:
  Shape extents_;
  std::vector<Array> used_;
};

/// The left operand's entries row by row, and the right operand's entries indexed by the keys that
/// the left entries look up.
struct PairOperands {
  fibers::Outline rows;
  std::vector<Array> keys;  ///< The key of each entry of the left operand.
  Array values;
  const Lookup& right;
  const ColumnNumbers& columns;
};

/// Multiplies with the kernel of CSR times CSR, so batches cost no more than their block diagonal
/// would. Returns nullopt unless the right operand's fibers fit a table and a row of the result is
/// short.
std::optional<fibers::Fibers> multiply_by_table(const PairOperands& pair, Dtype dtype) {
  const Tensor& right = pair.right.table;
  const int split = static_cast<int>(pair.keys.size());
  const std::int64_t entries = pair.values.size() + right.nnz();
  const Shape sizes = items_at(right.shape(), pair.right.keys);
  if (split == 0 || !affords_table(layout_of(right), split, entries) ||
      std::max({entries, *cell_count(sizes), pair.rows.count()}) >= fibers::largest_index32) {
    return std::nullopt;
  }
  const Array picks = fibers::Keys(pair.keys, strides_of(sizes)).all(Dtype::int32);
  const Array numbers = fibers::at_least_32_bits(pair.columns.numbers);
  const auto are_local = [&] { return fibers::is_local(picks) && fibers::is_local(numbers); };
  if (!affords_dense_row(pair.columns.count, pair.values.size(), right.nnz(), are_local))
    return std::nullopt;
  fibers::Fibers table = fibers::narrowed({fibers::table_of(right, split), numbers,
                                           cpu::as_dtype(right.data(), dtype), pair.columns.count});
  // Column numbers follow the order of the axes, which several levels need not store in that order.
  if (layout_of(right).level_count() > split + 1 &&
      !cpu::rises_within_segments(table.starts, table.inner)) {
    table.inner = cpu::cast_array(table.inner, Dtype::int32);
    table.values = cpu::cast_array(table.values, dtype);
    fibers::sort_in_place(table);
  }
  return fibers::multiply(fibers::narrowed({pair.rows.starts, picks,
                                            cpu::as_dtype(pair.values, dtype), *cell_count(sizes)}),
                          table);
}

/// Multiplies any pair of operands. Each left entry searches for its fiber in the right operand,
/// and the columns of each result row are tracked in a tree of bits.
fibers::Fibers multiply_by_search(const PairOperands& pair, Dtype dtype) {
  const cpu::Subtrees found(pair.right.table, cpu::ArrayEntries(pair.keys, pair.values.size()));
  const cpu::ProductRows product =
      cpu::multiply_sparse({.left_starts = cpu::as_dtype(pair.rows.starts, Dtype::int64),
                            .fibers = found.slots(),
                            .left_values = cpu::as_dtype(pair.values, dtype),
                            .right_values = cpu::as_dtype(pair.right.table.data(), dtype),
                            .right_columns = fibers::at_least_32_bits(pair.columns.numbers),
                            .column_count = pair.columns.count});
  return {product.starts, product.columns, product.values, pair.columns.count};
}

/// Reads each entry of the left operand, and looks up the matching fiber of the right operand.
Term multiply_from_left(const Term& left, const Term& right, const Contraction& contraction) {
  const Labels shared = labels_in(left.labels, right.labels);
  const Labels rows = left.in_level_order(contraction.kept);
  const Labels across = labels_not_in(right.labels, shared);
  const Labels labels = joined(rows, across);
  const Layout target(items_at(contraction.extents, labels), Format());
  if (left.tensor.nnz() == 0 || right.tensor.nnz() == 0) {
    const Array none = Buffer(Dtype::int32, 0).array();
    return {
        fibers::tensor_of(std::vector(labels.size(), none), Buffer(contraction.dtype, 0).array(),
                          target, Scalar(0).to(contraction.dtype)),
        labels};
  }

  const Labels left_order = joined(rows, labels_not_in(shared, rows));
  cpu::AxisEntries entries(left.tensor, left.axes_of(left_order));
  const Lookup lookup(right.tensor, right.axes_of(shared), entries.size());
  const ColumnNumbers numbers(lookup.table, right.axes_of(across));
  const PairOperands pair{
      fibers::outline_along(left.tensor, left.axes_of(rows), entries),
      cpu::collect_columns(entries, places_of(items_at(right.labels, lookup.keys), left_order)),
      cpu::collect_values(entries), lookup, numbers};
  const bool stays_float = contraction.final_dtype == Dtype::float32 &&
                           promote(left.tensor.dtype(), right.tensor.dtype()) == Dtype::float32;
  std::optional<fibers::Fibers> product =
      multiply_by_table(pair, stays_float ? Dtype::float32 : contraction.dtype);
  if (!product) product = multiply_by_search(pair, contraction.dtype);

  const Shape row_extents = items_at(contraction.extents, rows);
  const auto [columns, extents] = numbers.decode(product->inner);
  const cpu::ArrayEntries listed(
      joined(fibers::outer_of_entries({product->starts, pair.rows.outer}, row_extents), columns),
      product->values);
  return {cpu::build_sorted(listed, {joined(row_extents, extents), Format()}, target,
                            Scalar(0).to(product->values.dtype())),
          labels};
}

}  // namespace

Term multiply_sparse_pair(const Term& left, const Term& right, const Contraction& contraction) {
  if (is_on_gpu(left.tensor)) refuse_on_gpu("a product of two sparse tensors");
  // A small operand should look up fibers in a large operand that is stored by the shared label, as
  // a vector picks columns from CSC. With only one shared label, swapping the operands does not
  // change the order of the terms in any sum.
  const Labels shared = labels_in(left.labels, right.labels);
  const bool right_picks = is_far_smaller(right.tensor.nnz(), left.tensor.nnz()) &&
                           shared.size() == 1 && left.in_level_order(left.labels)[0] == shared[0];
  return right_picks ? multiply_from_left(right, left, contraction)
                     : multiply_from_left(left, right, contraction);
}

}  // namespace fibril
