// A product of dense factors at the entries of a mask: SDDMM, or a CP model at observed cells.
#pragma once

#include <span>

#include "backend/sampling.h"

namespace fibril::cpu {

/// Each of two or more factors has all of the summed axes or none, and all have one dtype: float32,
/// or that of the sums, which is float32 or wide. They cost the mask's entries times the summed
/// cells.
Array sample_dense(const Tensor& mask, std::span<const SampledOperand> factors, Dtype sum,
                   Dtype result);

}  // namespace fibril::cpu
