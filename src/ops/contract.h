// Products of any number of terms, as a sequence of the steps in backend/steps.h.
#pragma once

#include <fibril/products.h>

#include <vector>

#include "backend/steps.h"

namespace fibril {

/// A matrix times row-major rows of `width` cells, summed over one of its axes. It is the commonest
/// product, and needs no planning. Nothing if it needs the general steps after all.
std::optional<Array> multiply_matrix(const Tensor& matrix, int summed_axis, const Array& rows,
                                     std::int64_t width, Precision precision);

/// For y = matrix @ x: the number of columns that `x` and `y` have. Throws unless their sizes fit.
std::int64_t common_width(const Shape& shape, ArrayView x, MutableArrayView y);

/// Throws unless `y` has the dtype of that product.
void require_product_dtype(Dtype matrix, ArrayView x, MutableArrayView y);

/// Which cells a product must store.
enum class Storing : std::uint8_t {
  every_cell,
  reached_fibers,  ///< Only these, since its zeros are to annihilate in a later product.
  either,
};

/// The product of terms whose fills are zero, with an axis for each kept label, in their order.
Tensor contract(const std::vector<Term>& terms, const Contraction& whole, Storing storing);

/// The same as one value for each entry of the mask. An extent may be zero.
Array contract_at_mask(std::vector<Term> terms, const Contraction& whole);

/// The same for terms with any finite fills: as row-major cells, or else at the mask's entries.
Array contract_with_fills(std::vector<Term> terms, const Contraction& whole);

/// `multiply_by_dense` where the term keeps its labels and gains none, as in SDDMM. Nothing for
/// other steps.
std::optional<Term> scale_by_samples(const Term& term, const std::vector<Term>& factors,
                                     const Contraction& contraction);

/// The product of three terms, with that of the pair computed only at the entries of the limit.
Term multiply_within(const Term& limit, const std::vector<Term>& pair,
                     const Contraction& contraction);

}  // namespace fibril
