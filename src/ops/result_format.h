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

/// The format of the first operand that is CSR or CSC. Failing that, the format that the operands
/// share, or else COO. Operands that are broadcast are ignored.
Layout elementwise_layout(std::span<const Tensor> operands, Shape shape);

/// Chooses a layout of `shape`, and returns `compute(layout)`. A matrix takes the format of the
/// first operand that is CSR or CSC, unless the dense level would need more memory than the
/// operands and the result's entries together. Any other result is COO.
Tensor in_compressed_format(std::span<const Tensor> operands, const Shape& shape,
                            FunctionRef<Tensor(const Layout&)> compute);

}  // namespace fibril
