// Multiplying entries by any number of dense arrays, as in TTM and MTTKRP. Terms are summed in the
// same order as in cpu/kernels/fused_product.cpp.
#include <algorithm>

#include "core/shape.h"
#include "cuda/factors.cuh"
#include "cuda/staged_sums.cuh"

namespace fibril::cuda {
namespace {

template <class Cell, class Sum>
struct FactorTerm {
  FIBRIL_KERNEL Sum operator()(std::int64_t i, std::int64_t column) const {
    Sum term = values[i];
    for (int f = 0; f < factors.size(); ++f) {
      term = times<Sum>(term, factors[f].template row<Cell>(i)[factors[f].offset(column)]);
    }
    return term;
  }

  const Sum* values;
  FactorTable factors;
};

/// Each entry's terms added up along an index that only the factors have.
template <class Cell, class Sum>
void sum_along_rows(FactorTerm<Cell, Sum> term, std::int64_t length, const Array& totals) {
  Sum* out = address_as<Sum>(totals);
  for_each_index(totals.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    Sum total{};
    for (std::int64_t k = 0; k < length; ++k) total += term(i, k);
    out[i] = total;
  });
}

bool sums_free_index(const DenseProduct& product) {
  return std::ranges::count(product.strides.by_free, 0) > 0;
}

template <class Cell, class Sum>
void sum_factors(const Pieces& pieces, const Array& values, const FactorTable& factors,
                 const DenseProduct& product, const Array& result) {
  FactorTerm<Cell, Sum> term{address_as<const Sum>(values), factors};
  Array totals;
  if (sums_free_index(product)) {
    totals = allocate(values.dtype(), values.size());
    sum_along_rows(term, product.free_extents[0], totals);
    term = {address_as<const Sum>(totals), {}};
  }
  sum_terms<Sum>(pieces, values.size(), product.row_width, false, term, result);
}

/// The factors that lack the last free index are multiplied in first.
Factors factors_of(const Entries& entries, const DenseProduct& product) {
  const std::int64_t width = merged_extent(product.free_extents);
  const std::vector<Array> free = product.free_extents.size() > 1
                                      ? unravel(counting(width), product.free_extents)
                                      : std::vector<Array>(product.free_extents.size());
  std::vector<Factor> ordered = product.factors;
  std::ranges::stable_partition(ordered, [](const Factor& factor) {
    return factor.strides.by_free.empty() || factor.strides.by_free.back() == 0;
  });
  Factors factors;
  for (const auto& [cells, strides] : ordered) {
    factors.add(cells, {entries.columns, strides.by_column, entries.size()},
                {free, strides.by_free, width});
  }
  return factors;
}

Array multiply_runs(const SortedEntries& sorted, const Array& starts, const DenseProduct& product,
                    Summation summation) {
  if (sums_free_index(product) && product.free_extents.size() > 1) {
    refuse_on_gpu("summing one of several indices that only dense operands have");
  }
  const Pieces pieces(starts, sorted, summation);
  const Factors factors = factors_of(sorted.entries, product);
  const Array values = as_contiguous(sorted.entries.values, product.dtype);
  const Array result = allocate(product.dtype, Natural(pieces.runs) * product.row_width);
  if (!product.factors.empty() && product.factors[0].cells.dtype() == Dtype::float32) {
    sum_factors<float, double>(pieces, values, factors.table(), product, result);
  } else {
    visit_wide(product.dtype, [&]<class Sum>() {
      sum_factors<OnDevice<Sum>, OnDevice<Sum>>(pieces, values, factors.table(), product, result);
    });
  }
  return result;
}

/// The tensor's entries sorted by result row, with their columns in the order of `axes.columns`.
SortedEntries sorted_by_rows(const Tensor& tensor, const ProductAxes& axes) {
  const Axes& columns = axes.columns;
  SortedEntries sorted = sorted_on(tensor, {columns.begin(), columns.begin() + axes.naming_rows});
  sorted.entries.columns = items_at(sorted.entries.columns, columns);
  return sorted;
}

}  // namespace

Array multiply_dense(const Tensor& tensor, const ProductAxes& axes, const DenseProduct& product,
                     Summation summation) {
  const Call call(tensor);
  const SortedEntries sorted = sorted_by_rows(tensor, axes);
  Shape strides = product.strides.by_column;
  for (std::int64_t& stride : strides) stride /= product.row_width;
  const Array rows = weighted_sum(sorted.entries.columns, strides, tensor.nnz());
  return multiply_runs(sorted, starts_of_keys(rows, product.rows), product, summation);
}

ListedRows multiply_listed_rows(const Tensor& tensor, const ProductAxes& axes,
                                const DenseProduct& product) {
  const Call call(tensor);
  const SortedEntries sorted = sorted_by_rows(tensor, axes);
  const Array starts = starts_of_runs(sorted.entries, all_axes(axes.naming_rows));
  ListedRows rows{{}, multiply_runs(sorted, starts, product, {Summation::Cuts::tiles})};
  for (int c = 0; c < axes.naming_rows; ++c) {
    const Array heads = gather(sorted.entries.columns[c], part_of(starts, 0, starts.size() - 1));
    rows.coordinates.push_back(
        convert_indices(heads, index_dtype(tensor.shape()[axes.columns[c]])));
  }
  return rows;
}

}  // namespace fibril::cuda
