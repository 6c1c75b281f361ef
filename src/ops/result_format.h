// Choosing the format of a computed result. docs/computing.md states the rule.
#pragma once

#include <optional>
#include <span>

#include "core/function_ref.h"
#include "core/tensor.h"

namespace fibril {

/// The tensors' format if they share one of the result's rank, and else COO. This is the rule for
/// indexing, assignment and joins.
Layout kept_layout(std::span<const Tensor> tensors, Shape shape);

/// CSR or CSC as the first such operand is, and else the format that the operands share, or COO.
/// Operands that are broadcast have no say.
Layout elementwise_layout(std::span<const Tensor> operands, Shape shape);

/// What `compute` gives for a layout of that shape. A matrix is CSR or CSC as the first such
/// operand is, unless the dense level would outweigh the operands and the result's entries
/// together. Any other result is COO.
Tensor in_compressed_format(std::span<const Tensor> operands, const Shape& shape,
                            FunctionRef<Tensor(const Layout&)> compute);

}  // namespace fibril
