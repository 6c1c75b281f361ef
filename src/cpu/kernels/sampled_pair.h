// A product of two tensors at the entries of a mask, in any rank, shape and format.
#pragma once

#include "backend/sampling.h"

namespace fibril::cpu {

/// For each entry of the mask, the product's sum there, and whether the sum has any term. The
/// operands have the same wide dtype, and at most one is dense. Each mask entry selects a run of
/// entries in each operand, and the longer run is searched for the entries of the shorter. That
/// costs O(shorter * log(longer)), after any change of layout that the operands need.
Samples sample_pair(const Tensor& mask, const SampledOperand& left, const SampledOperand& right);

}  // namespace fibril::cpu
