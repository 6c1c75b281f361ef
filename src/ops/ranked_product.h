// `matmul` with `keep` or `threshold`.
#pragma once

#include <fibril/products.h>

namespace fibril {

/// `shape` is the shape of the whole product, and of the mask if there is one.
Tensor ranked_product(const Tensor& a, const Tensor& b, const Shape& shape,
                      const ProductOptions& options);

}  // namespace fibril
