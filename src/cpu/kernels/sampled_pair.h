// A product of two tensors at the entries of a mask, in any rank, shape and format.
#pragma once

#include "backend/sampling.h"

namespace fibril::cpu {

/// The two have one wide dtype, and at most one is dense. Each entry of the mask finds what each
/// stores under its coordinates, and searches the longer run for the entries of the shorter.
Samples sample_pair(const Tensor& mask, const SampledOperand& left, const SampledOperand& right);

}  // namespace fibril::cpu
