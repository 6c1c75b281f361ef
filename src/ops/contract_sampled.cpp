// Products at the entries of one tensor: a mask, or an operand that limits the result.
#include <fibril/create.h>

#include "backend/backend.h"
#include "core/shape.h"
#include "ops/contract.h"
#include "ops/fill.h"

namespace fibril {
namespace {

bool is_dense_term(const Term& term) { return layout_of(term.tensor).is_dense(); }

SampledOperand sampled_operand(const Term& term, const Term& mask, const Labels& summed) {
  const Labels keys = term.in_level_order(mask.labels);
  return {term.tensor, term.axes_of(keys), mask.axes_of(keys), term.axes_of(summed)};
}

/// The product of the factors at each entry of the mask. Returns nullopt unless there are two or
/// more factors, all dense, that share their summed labels. Otherwise it is better to multiply some
/// of the factors first.
std::optional<Array> sample_factors(const Term& mask, const std::vector<Term>& factors,
                                    const Contraction& contraction) {
  if (factors.size() < 2 || !std::ranges::all_of(factors, is_dense_term)) return std::nullopt;
  Labels summed;
  std::vector<SampledOperand> operands;
  for (const Term& factor : factors) {
    Labels own = factor.in_level_order(labels_not_in(factor.labels, mask.labels));
    std::erase_if(own, [&](int label) { return contraction.extents[label] == 1; });
    if (summed.empty()) summed = own;
    if (!own.empty() && !std::ranges::is_permutation(own, summed)) return std::nullopt;
    operands.push_back(sampled_operand(factor, mask, own.empty() ? own : summed));
  }
  const bool stays_narrow =
      contraction.precision == Precision::fast && contraction.final_dtype == Dtype::float32;
  const Dtype sum = stays_narrow ? Dtype::float32 : contraction.dtype;
  // If the mask is itself an operand, its values still have to scale the sums, so they are not
  // rounded yet.
  const Dtype result = contraction.mask != nullptr ? contraction.final_dtype : sum;
  return backend::sample_dense(mask.tensor, std::move(operands), sum, result);
}

/// The product of two terms at each entry of the mask. Returns nullopt unless there are exactly two
/// terms, not both dense, that pass `can_sample_pair`.
std::optional<Samples> sample_two(const Term& mask, const std::vector<Term>& terms,
                                  const Contraction& contraction) {
  if (terms.size() != 2 || std::ranges::all_of(terms, is_dense_term) ||
      !can_sample_pair(terms[0].labels, terms[1].labels, mask.labels, contraction.extents)) {
    return std::nullopt;
  }
  const Labels summed = terms[0].in_level_order(labels_not_in(terms[0].labels, mask.labels));
  return backend::sample_pair(mask.tensor, sampled_operand(terms[0], mask, summed),
                              sampled_operand(terms[1], mask, summed), contraction.dtype);
}

Array times_values_of(const Term& term, const Array& sums) {
  const backend::BinaryKernel multiply(Binary::multiply, sums.dtype(), sums.dtype());
  return backend::evaluate(multiply, backend::as_dtype(term.tensor.data(), sums.dtype()), sums);
}

}  // namespace

Array contract_at_mask(std::vector<Term> terms, const Contraction& whole) {
  const Tensor& cells = *whole.mask;
  const auto is_empty = [](const Term& term) { return term.tensor.nnz() == 0; };
  if (cells.nnz() == 0 || std::ranges::any_of(terms, is_empty)) {
    return backend::filled_beside(cells, zero_of(whole.dtype), cells.nnz());
  }
  if (cells.ndim() > 0) {
    const Term mask{cells, whole.kept};
    if (auto sums = sample_factors(mask, terms, whole)) return *std::move(sums);
    if (auto samples = sample_two(mask, terms, whole)) return samples->sums;
  }
  // The mask's pattern becomes an extra operand, so that the planner can use it to limit any step.
  const Array ones = backend::filled_beside(cells, Scalar(1).to(whole.dtype), cells.nnz());
  terms.push_back({backend::with_entry_values(cells, ones, zero_of(whole.dtype)), whole.kept});
  const Tensor product = contract(terms, whole, Storing::either);
  return backend::values_at(product, cells);
}

std::optional<Term> scale_by_samples(const Term& term, const std::vector<Term>& factors,
                                     const Contraction& contraction) {
  if (term.tensor.nnz() == 0 || term.labels.empty() ||
      !std::ranges::is_permutation(term.labels, contraction.kept)) {
    return std::nullopt;
  }
  const std::optional<Array> sums = sample_factors(term, factors, contraction);
  if (!sums) return std::nullopt;
  return Term{
      backend::with_entry_values(term.tensor, times_values_of(term, *sums), zero_of(sums->dtype())),
      term.labels};
}

Term multiply_within(const Term& limit, const std::vector<Term>& pair,
                     const Contraction& contraction) {
  const Scalar zero = zero_of(contraction.dtype);
  if (limit.tensor.nnz() == 0) {
    const Shape shape = items_at(contraction.extents, contraction.kept);
    return {backend::beside(limit.tensor, zeros(shape, {contraction.dtype})), contraction.kept};
  }
  Term product = limit;
  if (const std::optional<Array> sums = sample_factors(limit, pair, contraction)) {
    product.tensor = backend::with_entry_values(limit.tensor, times_values_of(limit, *sums), zero);
  } else {
    // A cell whose sum has no terms is dropped. A stored zero would give NaN when multiplied by NaN
    // or infinity.
    const Samples samples = sample_two(limit, pair, contraction).value();
    const Array reached = backend::where_true(samples.reached);
    product.tensor =
        backend::from_columns(backend::pick(limit.tensor.coords(), reached),
                              backend::pick(times_values_of(limit, samples.sums), reached),
                              layout_of(limit.tensor).as_lists(), zero);
  }
  if (contraction.kept.size() == product.labels.size()) return product;
  return multiply_by_dense(product, {}, contraction, false);
}

}  // namespace fibril
