// A product of dense factors at the entries of a mask: SDDMM, or a CP model at observed cells.
#pragma once

#include <span>

#include "backend/sampling.h"

namespace fibril::cpu {

/// The product of two or more factors at each entry of the mask, as dtype `result`. Each factor has
/// all of the summed axes or none. All factors have the same dtype, which is float32 or `sum`, and
/// `sum` is float32 or wide. O(mask entries * factors * summed cells).
Array sample_dense(const Tensor& mask, std::span<const SampledOperand> factors, Dtype sum,
                   Dtype result);

}  // namespace fibril::cpu
