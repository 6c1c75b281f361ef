// Running the steps that the planner chooses for a product.
#include "ops/contract.h"

#include <fibril/layout.h>

#include <limits>

#include "backend/backend.h"
#include "core/numbers.h"
#include "core/shape.h"

namespace fibril {
namespace {

TermOutline outline_of(const Term& term) {
  const Tensor& tensor = term.tensor;
  return {.labels = term.labels,
          .is_dense = layout_of(tensor).is_dense() && tensor.nnz() > 0,
          .entries = static_cast<double>(tensor.nnz())};
}

Term product_of_step(const std::vector<Term>& terms, const ContractionStep& step,
                     const Contraction& contraction, bool dense_result) {
  const Term& term = terms[step.term];
  const std::vector<Term> others = items_at(terms, step.others);
  if (step.is_sparse_pair) return multiply_sparse_pair(term, others[0], contraction);
  if (step.limits_pair) return multiply_within(term, others, contraction);
  if (auto scaled = scale_by_samples(term, others, contraction)) return *std::move(scaled);
  return multiply_by_dense(term, others, contraction, dense_result || step.is_dense);
}

bool holds_nan(const Tensor& tensor) {
  const Scalar nan = std::numeric_limits<double>::quiet_NaN();
  return is_inexact(tensor.dtype()) &&
         backend::holds_fill(tensor.storage().values(), cast_scalar(nan, tensor.dtype()));
}

/// One attempt at a product.
class Attempt {
 public:
  Attempt(const Contraction& whole, bool may_densify) : whole_(whole), may_densify_(may_densify) {}

  /// Each group of a caller's path is planned on its own, and its product is appended to the list
  /// of terms.
  Tensor run(std::vector<Term> terms, bool dense_result) {
    for (const std::vector<int>& group : whole_.path) {
      if (group.size() == terms.size()) break;
      std::vector<Term> chosen = items_at(terms, group);
      terms = items_at(terms, other_axes(group, static_cast<int>(terms.size())));
      Labels needed = whole_.kept;
      for (const Term& term : terms) needed = joined(needed, term.labels);
      terms.push_back(multiply(std::move(chosen), needed, false, false));
    }
    const Term product = multiply(std::move(terms), whole_.kept, true, dense_result);
    return transpose(product.tensor, product.axes_of(whole_.kept));
  }

  /// Whether a dense partial product stored zeros that a sparse product would have left unstored.
  bool has_added_zeros() const { return has_added_zeros_; }

 private:
  Term multiply(std::vector<Term> terms, const Labels& needed, bool is_final, bool dense_result) {
    std::vector<TermOutline> outlines(terms.size());
    std::ranges::transform(terms, outlines.begin(), outline_of);
    const auto steps = plan_contraction(outlines, needed, whole_.extents, may_densify_);
    for (const ContractionStep& step : steps) {
      const bool is_last = is_final && &step == &steps.back();
      has_added_zeros_ |= step.is_dense && !is_last && !outline_of(terms[step.term]).is_dense;
      const Contraction contraction{whole_.extents, step.kept, whole_.dtype,
                                    is_last ? whole_.final_dtype : whole_.dtype, whole_.precision};
      take_step(terms, step, product_of_step(terms, step, contraction, dense_result && is_last));
    }
    return terms[0];
  }

  const Contraction& whole_;
  bool may_densify_;
  bool has_added_zeros_ = false;
};

}  // namespace

/// Dense partial products are far faster, but their stored zeros give NaN when multiplied by NaN or
/// infinity, where unstored zeros give zero. The difference can only show as a NaN in the result,
/// so such a result is computed again with sparse partial products.
Tensor contract(const std::vector<Term>& terms, const Contraction& whole, Storing storing) {
  const bool dense_result = storing == Storing::every_cell;
  Attempt quick(whole, storing != Storing::reached_fibers);
  Tensor product = quick.run(terms, dense_result);
  if (!quick.has_added_zeros() || !holds_nan(product)) return product;
  return Attempt(whole, false).run(terms, dense_result);
}

}  // namespace fibril
