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

/// The product of terms whose fills are zero, with an axis for each kept label, in their order.
Tensor contract(std::vector<Term> terms, const Contraction& whole, bool dense_result);

/// The same for terms with any finite fills, as row-major cells.
Array contract_with_fills(std::vector<Term> terms, const Contraction& whole);

}  // namespace fibril
