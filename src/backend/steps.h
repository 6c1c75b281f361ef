// The general steps of a product. None drops a zero, since a stored one does not annihilate.
#pragma once

#include <fibril/products.h>

#include <vector>

#include "core/tensor.h"
#include "plan/contraction.h"

namespace fibril {

/// An operand or a partial product. No label repeats.
struct Term {
  Tensor tensor;
  Labels labels;

  Axes axes_of(const Labels& some) const;

  /// Those of its labels that are among these, in the order of its levels.
  Labels in_level_order(const Labels& some) const;
};

struct Contraction {
  const Shape& extents;  ///< By label. None is zero.
  const Labels& kept;
  Dtype dtype;  ///< The wide dtype of the result.
  /// What the result may be rounded to at once, since it is final.
  Dtype final_dtype = dtype;
  Precision precision = Precision::exact;
  /// The only cells that are wanted, if any. It has an axis for each kept label.
  const Tensor* mask = nullptr;
  std::span<const std::vector<int>> path{};  ///< As in `ProductOptions`.
};

/// The result is dense if asked. Otherwise it stores only the fibers that the term's entries reach.
Term multiply_by_dense(const Term& term, const std::vector<Term>& factors,
                       const Contraction& contraction, bool dense_result);

/// Every label that just one of the two has must be kept.
Term multiply_sparse_pair(const Term& left, const Term& right, const Contraction& contraction);

}  // namespace fibril
