// SpMV. With one multiplication to an entry, decoding tiles would cost as much as the product, so
// this kernel reads a CSR matrix's arrays as they are.
#pragma once

#include <fibril/tensor.h>

namespace fibril::cpu {

/// The matrix has a dense level over a compressed one. Both operands are float32, or both float64,
/// and the result is float64.
Array multiply_vector(const Tensor& matrix, const Array& vector);

}  // namespace fibril::cpu
