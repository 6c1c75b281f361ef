// The general steps of a product. No step drops a stored zero: a stored zero times NaN or infinity
// is NaN, whereas an unstored zero gives zero.
#pragma once

#include <fibril/products.h>

#include <vector>

#include "core/numbers.h"
#include "core/tensor.h"
#include "plan/contraction.h"

namespace fibril {

/// An operand or a partial product. No label repeats.
struct Term {
  Tensor tensor;
  Labels labels;

  Axes axes_of(const Labels& some) const;

  /// The term's labels that are in `some`, in the order of the tensor's levels.
  Labels in_level_order(const Labels& some) const;
};

struct Contraction {
  const Shape& extents;  ///< The extent of each label. No extent is zero.
  const Labels& kept;
  Dtype dtype;  ///< The wide dtype of the result.
  /// The dtype that a step may round its result to. It differs from `dtype` only where no later
  /// step reads the result.
  Dtype final_dtype = dtype;
  Precision precision = Precision::exact;
  /// If set, only the cells that the mask stores are computed. The mask has an axis for each kept
  /// label.
  const Tensor* mask = nullptr;
  std::span<const std::vector<int>> path{};  ///< As in `ProductOptions`.
};

/// The wide dtype for a result of `dtype`. Booleans are counted in doubles, which cannot wrap
/// around to zero.
constexpr Dtype summing_dtype(Dtype dtype) {
  return dtype == Dtype::bool_ ? Dtype::float64 : wide_dtype(dtype);
}

/// Multiplies a term by dense factors. With `dense_result` the result is dense. Otherwise it stores
/// only the fibers that the term's entries contribute to.
Term multiply_by_dense(const Term& term, const std::vector<Term>& factors,
                       const Contraction& contraction, bool dense_result);

/// Multiplies two sparse terms. Every label that only one of the terms has must be kept.
Term multiply_sparse_pair(const Term& left, const Term& right, const Contraction& contraction);

}  // namespace fibril
