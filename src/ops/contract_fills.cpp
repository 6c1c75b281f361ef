// Products with a fill that is not zero. A tensor is its entries, plus the fill times the cells
// that it does not store; and those are all cells, less its pattern. Each part is a sparse product.
#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/reduce.h>

#include "backend/backend.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "ops/apply.h"
#include "ops/contract.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

/// The term's tensor with an axis for each of `labels`, of extent 1 where it lacks the label.
Tensor aligned_to(const Labels& labels, const Term& term) {
  const Labels shared = labels_in(labels, term.labels);
  const Axes axes = term.axes_of(joined(shared, labels_not_in(term.labels, shared)));
  Shape shape(labels.size(), 1);
  for (const int label : shared) {
    shape[places_of({label}, labels)[0]] = term.tensor.shape()[term.axes_of({label})[0]];
  }
  return reshape(transpose(term.tensor, axes), shape);
}

/// NaN and infinity cannot be subtracted again. So the cells of `term` that meet one in `other`
/// become entries. Returns `other` with zeros in their place, for the cells that remain.
Term set_aside_non_finite(Term& term, const Term& other) {
  const Array values = other.tensor.data();
  const Array finite = backend::are_finite(values);
  if (backend::count_equal(finite, true) == finite.size()) return other;
  const Axes own = other.axes_of(labels_not_in(other.labels, term.labels));
  const Tensor are_safe = all(with_entry_values(other.tensor, finite, true), {own, true});
  const Tensor unsafe =
      broadcast_to(aligned_to(term.labels, {are_safe, other.labels}), term.tensor.shape());
  const Scalar& fill = term.tensor.fill_value();
  const Tensor fills =
      with_entry_values(unsafe, backend::filled_buffer(fill, unsafe.nnz()).array(), fill);
  term.tensor = backend::overlay(fills, in_order_of(term.tensor, layout_of(fills).as_lists()));

  const Array zero = backend::filled_buffer(zero_of(values.dtype()), 1).array();
  const Array tamed = backend::select(finite, values, zero, values.dtype());
  return {with_entry_values(other.tensor, tamed, other.tensor.fill_value()), other.labels};
}

Array combine(Binary function, const Array& a, const Array& b) {
  return backend::BinaryKernel(function, a.dtype(), b.dtype())(a, b);
}

Array scaled(const Array& cells, const Scalar& factor) {
  const Scalar cast = cast_scalar(factor, cells.dtype());
  return combine(Binary::multiply, cells, backend::filled_buffer(cast, 1).array());
}

/// Row-major cells, for terms that have only the `present` labels.
Array contract_and_broadcast(const std::vector<Term>& terms, const Labels& present,
                             const Contraction& whole) {
  const Labels kept = labels_in(whole.kept, present);
  const Tensor sums = dense_tensor(contract_with_fills(terms, {whole.extents, kept, whole.dtype}),
                                   items_at(whole.extents, kept), zero_of(whole.dtype));
  return to_dense(
      broadcast_to(aligned_to(whole.kept, {sums, kept}), items_at(whole.extents, whole.kept)));
}

/// The product of the others with a term of these labels that is 1 in every cell.
Array contract_with_ones(const std::vector<Term>& others, const Labels& labels,
                         const Contraction& whole) {
  Labels present;
  for (const Term& other : others) present = joined(present, other.labels);
  const Array cells = whole.mask != nullptr ? contract_with_fills(others, whole)
                                            : contract_and_broadcast(others, present, whole);
  const Natural repeats =
      Natural::product(items_at(whole.extents, labels_not_in(labels, joined(present, whole.kept))));
  return scaled(cells, is_inexact(whole.dtype) ? Scalar(repeats.rounded().value())
                                               : Scalar(repeats.low_word()));
}

}  // namespace

Array contract_with_fills(std::vector<Term> terms, const Contraction& whole) {
  const auto filled = std::ranges::find_if(
      terms, [](const Term& term) { return !backend::is_zero(term.tensor.fill_value()); });
  if (filled == terms.end()) {
    return whole.mask != nullptr ? contract_at_mask(std::move(terms), whole)
                                 : row_major_cells(contract(std::move(terms), whole, true));
  }

  Term& term = *filled;
  const Scalar fill = term.tensor.fill_value();
  const Scalar zero = zero_of(fill.dtype());
  // With few cells unstored, the difference of two large sums would be mostly rounding.
  const auto cells = cell_count(term.tensor.shape());
  if (terms.size() == 1 || (cells && *cells / 2 <= term.tensor.nnz())) {
    term.tensor = refill(term.tensor, zero);
    return contract_with_fills(std::move(terms), whole);
  }
  std::vector<Term> others;
  for (const Term& other : terms) {
    if (&other != &term) others.push_back(set_aside_non_finite(term, other));
  }
  const Array ones = backend::filled_buffer(Scalar(1).to(fill.dtype()), term.tensor.nnz()).array();
  const Term pattern{with_entry_values(term.tensor, ones, zero), term.labels};
  const Array unstored = combine(Binary::subtract, contract_with_ones(others, term.labels, whole),
                                 contract_with_fills(joined(others, {pattern}), whole));
  term.tensor = with_fill(term.tensor, zero);
  return combine(Binary::add, contract_with_fills(terms, whole), scaled(unstored, fill));
}

}  // namespace fibril
