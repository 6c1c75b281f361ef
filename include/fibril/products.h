// Products of any number of tensors. A dense operand is one that stores every cell, and is fastest
// in the "dense" format. Beside one, fills may be any finite number, and otherwise must be zero. An
// unstored zero annihilates NaN and infinity, and a stored one does not.
#pragma once

#include <fibril/tensor.h>

#include <optional>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

enum class Precision : std::uint8_t {
  exact,  ///< Floats are summed in float64, and rounded once.
  fast,   ///< Sums may stay in float32, and be fused. The number of threads still changes no bit.
};

struct ProductOptions {
  /// By default a matrix is CSR or CSC as the first such operand is, and any other result is COO.
  /// With dense operands, "dense" is the fastest.
  std::optional<Format> format{};
  Precision precision = Precision::exact;

  /// A tensor of the result's shape, which names the cells to compute: its true cells if it is
  /// boolean, and else its entries. The result stores exactly those, zeros too, and by default has
  /// its format. But a boolean mask whose fill is true gives the ordinary product, less the false
  /// cells.
  std::optional<Tensor> mask{};

  /// The order of the multiplications, as NumPy's `einsum_path` gives it. Each step names places in
  /// the list of operands. Those leave the list, and their product joins its end. Fibril plans
  /// whatever is left, and all of a product that has a mask or a fill.
  std::vector<std::vector<int>> path{};
};

/// NumPy's subscripts, such as "ijk,jr,kr->ir". Fibril chooses the order of the multiplications.
Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options = {});

/// Axes before the last two are batches, and broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options = {});

/// Sums over pairs of axes. The other axes of `a` are followed by those of `b`.
Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
                 const ProductOptions& options = {});

struct MultiplyIntoOptions {
  Scalar alpha = 1;
  Scalar beta = 0;  ///< If it is zero, `y` is not read.
  Precision precision = Precision::exact;
};

/// y = alpha * a @ x + beta * y, for a matrix `a`. `x` and `y` are vectors, or row-major matrices
/// of equally many columns. `y` must have the product's dtype, and overlap neither operand. It is
/// left untouched if they are refused.
///
/// It allocates nothing for a CSR or BSR matrix of float32, float64 or complex128 with at most
/// 32,768 entries in a row, and a contiguous `x` of the same dtype.
void multiply_into(const Tensor& a, ArrayView x, MutableArrayView y,
                   const MultiplyIntoOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
