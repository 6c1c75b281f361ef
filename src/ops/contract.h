// Products of any number of terms, as a sequence of the steps in backend/steps.h.
#pragma once

#include <fibril/products.h>

#include <vector>

#include "backend/steps.h"

namespace fibril {

/// Multiplies a matrix or a vector by row-major rows of `width` cells, summing over `summed_axis`.
/// This most common product needs no planning. Returns nullopt if the general steps are needed.
std::optional<Array> multiply_matrix(const Tensor& matrix, int summed_axis, const Array& rows,
                                     std::int64_t width, Precision precision);

/// For y = matrix @ x: the number of columns that `x` and `y` have. Throws unless their sizes fit.
std::int64_t common_width(const Shape& shape, ArrayView x, MutableArrayView y);

/// Throws unless `y` has the dtype of matrix @ x.
void require_product_dtype(Dtype matrix, ArrayView x, MutableArrayView y);

/// Which cells a product must store.
enum class Storing : std::uint8_t {
  every_cell,
  /// Only the fibers that some entry contributes to. The other cells must stay unstored, so that
  /// they give zero even when a later product multiplies them by NaN or infinity.
  reached_fibers,
  either,
};

/// The product of terms whose fills are zero, with an axis for each kept label, in their order.
Tensor contract(const std::vector<Term>& terms, const Contraction& whole, Storing storing);

/// Like `contract`, but returns one value for each entry of `whole.mask`. An extent may be zero.
Array contract_at_mask(std::vector<Term> terms, const Contraction& whole);

/// The product of terms with any finite fills. Returns one value for each entry of `whole.mask`, or
/// every cell in row-major order if there is no mask.
Array contract_with_fills(std::vector<Term> terms, const Contraction& whole);

/// A faster `multiply_by_dense` for a step in which the term keeps its labels and gains none, as in
/// SDDMM. Returns nullopt for other steps.
std::optional<Term> scale_by_samples(const Term& term, const std::vector<Term>& factors,
                                     const Contraction& contraction);

/// The product of three terms. The product of `pair` is computed only at the entries of `limit`.
Term multiply_within(const Term& limit, const std::vector<Term>& pair,
                     const Contraction& contraction);

}  // namespace fibril
