// Products of any number of tensors. A dense operand is one that stores every cell, and is fastest
// in the "dense" format. Beside one, fills may be any finite number, and otherwise must be zero. An
// unstored zero annihilates NaN and infinity, and a stored one does not.
#pragma once

#include <fibril/tensor.h>

#include <optional>
#include <string_view>
#include <vector>

namespace fibril {

struct ProductOptions {
  /// By default COO, or CSR for `matmul` of two CSR matrices. With dense operands, "dense" is the
  /// fastest.
  std::optional<Format> format{};
};

/// NumPy's subscripts, such as "ijk,jr,kr->ir". Fibril chooses the order of the multiplications.
Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options = {});

/// Axes before the last two are batches, and broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options = {});

/// Sums over pairs of axes. The other axes of `a` are followed by those of `b`.
Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
                 const ProductOptions& options = {});

}  // namespace fibril
