// The order in which to multiply the operands of a product.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "plan/subscripts.h"

namespace fibril {

/// What the planner knows of an operand, or expects of a partial product. No label repeats.
struct TermOutline {
  Labels labels;
  bool is_dense = false;
  double entries = 0;
};

/// A step multiplies a term by one other sparse term, by any number of dense terms, or by a pair
/// whose product is computed only at the term's entries. The product replaces the earliest of these
/// terms in the list, and the others are removed.
struct ContractionStep {
  int term = 0;
  std::vector<int> others{};
  bool is_sparse_pair = false;
  bool limits_pair = false;

  /// Whether to store every cell of the product, since that is no larger than the terms together.
  bool is_dense = false;

  /// The labels that the result or some later step needs. All others are summed.
  Labels kept{};
};

/// Returns one or more steps, after which one term is left. The planner searches a few hundred
/// orders for the least work and the smallest partial products. For up to four operands, that
/// covers every order. Unless `may_densify`, the product of a sparse term stores only the fibers
/// that its entries reach.
std::vector<ContractionStep> plan_contraction(const std::vector<TermOutline>& terms,
                                              const Labels& result, const Shape& extents,
                                              bool may_densify);

/// Whether the product of two terms can be computed at the entries of a third: the labels that the
/// third lacks are the same in both, and their cells can be numbered.
bool can_sample_pair(const Labels& left, const Labels& right, const Labels& limit,
                     const Shape& extents);

/// Replaces the terms that a step multiplies by their product.
template <class Term>
void take_step(std::vector<Term>& terms, const ContractionStep& step, Term product) {
  std::vector<int> used = step.others;
  used.push_back(step.term);
  std::ranges::sort(used, std::greater{});
  terms[used.back()] = std::move(product);
  used.pop_back();
  for (const int index : used) terms.erase(terms.begin() + index);
}

bool has_label(const Labels& labels, int label);

/// Those of `labels`, in their order, that are or are not among `others`.
Labels labels_in(Labels labels, const Labels& others);
Labels labels_not_in(Labels labels, const Labels& others);

}  // namespace fibril
