// Fibers times dense rows: SpMV and SpMM, in the order of cpu/kernels/row_product.cpp.
#include "cuda/staged_sums.cuh"

namespace fibril::cuda {
namespace {

template <class Value, class Sum>
struct RowTerm {
  FIBRIL_KERNEL Sum operator()(std::int64_t i, std::int64_t column) const {
    return times<Sum>(values[i], cells[(rows[i] * width) + column]);
  }

  const Value* values;
  const std::int32_t* rows;
  const Value* cells;
  std::int64_t width;
};

/// The entries' one column names the dense row that each is multiplied by.
struct RowSums {
  template <class Value, class Sum>
  void operator()() const {
    const Array rows = convert_indices(entries.columns[0], Dtype::int32);
    const RowTerm<OnDevice<Value>, OnDevice<Sum>> term{
        address_as<const OnDevice<Value>>(entries.values), address_as<const std::int32_t>(rows),
        address_as<const OnDevice<Value>>(product.cells), product.width};
    const bool deals = !product.shares && product.width * sizeof(Sum) <= widest_dealt_row;
    sum_terms<OnDevice<Sum>>(pieces, entries.size(), product.width, deals, term, result);
  }

  const Pieces& pieces;
  const Entries& entries;
  const RowProduct& product;
  ArrayView result;
};

void write_product(const Tensor& tensor, const RowProduct& product, ArrayView result) {
  const Array starts = starts_of_fibers(tensor);
  const Array& inner = TensorState::of(tensor).levels().back().coordinates;
  if (!product.shares) {
    const SortedEntries stored{{{inner}, product.values}, {}};
    return product.types.visit(RowSums{{starts, stored, {}}, stored.entries, product, result});
  }
  // Atomic additions would come in any order, so the entries are sorted to run the other way.
  const Shape shape{starts.size() - 1, layout_of(tensor).level_sizes().back()};
  const SortedEntries sorted =
      sorted_on({{expand_parents(starts, inner.size()), inner}, product.values}, shape, {1});
  const int shares = *product.shares;
  const Array bounds = gather(starts, cut_by_work(starts, shares, inner.size() + shape[0], shares));
  const Pieces pieces(starts_of_keys(sorted.entries.columns[1], shape[1]), sorted,
                      {Summation::Cuts::parts, shares}, bounds);
  product.types.visit(RowSums{pieces, sorted.entries, product, result});
}

template <class Sum>
void scale_sums(const Array& sums, const Destination& result) {
  using Number = OnDevice<Sum>;
  const auto number_of = [](const Scalar& scale) {
    return cast<Number>(cast_scalar(scale, dtype_of<Sum>).template as<Sum>());
  };
  const Number alpha = result.scales ? number_of(result.scales->alpha) : Number{1};
  const Number beta = result.scales ? number_of(result.scales->beta) : Number{};
  const auto* in = address_as<const Number>(sums);
  const Cells out(read_only(result.cells));
  for_each_index(sums.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    Number sum = alpha == Number{1} ? in[i] : times(alpha, in[i]);
    if (!(beta == Number{})) sum += times(beta, out.get<Number>(i));
    out.set(i, sum);
  });
}

}  // namespace

void write_sums(const Array& sums, const Destination& result) {
  const Call call(sums, result.cells);
  if (sums.dtype() == Dtype::float32) return scale_sums<float>(sums, result);
  visit_wide(sums.dtype(), [&]<class Sum>() { scale_sums<Sum>(sums, result); });
}

void multiply_rows(const Tensor& tensor, const RowProduct& product, const Destination& result) {
  const Call call(tensor, product.cells, result.cells);
  if (!result.scales) return write_product(tensor, product, read_only(result.cells));
  const Array sums = allocate(product.types.sum, result.cells.size());
  write_product(tensor, product, sums);
  write_sums(sums, result);
}

}  // namespace fibril::cuda
