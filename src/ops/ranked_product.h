// `matmul` with `keep` or `threshold`.
#pragma once

#include <fibril/products.h>

namespace fibril {

/// `shape` is that of the whole product, and of any mask.
Tensor ranked_product(const Tensor& a, const Tensor& b, const Shape& shape,
                      const ProductOptions& options);

}  // namespace fibril
