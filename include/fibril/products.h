// Products of any number of tensors. A dense operand is one that stores every cell, and is fastest
// in the "dense" format. Beside one, fills may be any finite number, and otherwise must be zero. An
// unstored zero annihilates NaN and infinity, and a stored one does not.
#pragma once

#include <fibril/views.h>

#include <cstdint>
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

  /// For `matmul` alone. Each row of the result keeps only its largest cells, as `keep_largest`
  /// would choose them, and only cells that are at least the threshold. Cells that are zero do not
  /// compete, unless a mask names them. The whole product is never held.
  std::optional<std::int64_t> keep{};
  std::optional<double> threshold{};
};

/// NumPy's subscripts, such as "ijk,jr,kr->ir". Fibril chooses the order of the multiplications.
Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options = {});

/// Axes before the last two are batches, and broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options = {});

/// These two write every cell of the product into `out`, which must have its shape and dtype, and
/// must overlap no operand. It is left untouched if they are refused.
void einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
            const MutableDenseView& out, const ProductOptions& options = {});
void matmul(const Tensor& a, const Tensor& b, const MutableDenseView& out,
            const ProductOptions& options = {});

/// Sums over pairs of axes. The other axes of `a` are followed by those of `b`.
Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
                 const ProductOptions& options = {});

/// Sums over the last axis of `a`, and the second to last of `b` or its only one. `inner` takes the
/// last of `b`. In both, an operand of rank 0 scales the other.
Tensor dot(const Tensor& a, const Tensor& b, const ProductOptions& options = {});
Tensor inner(const Tensor& a, const Tensor& b, const ProductOptions& options = {});

/// The product of two or more matrices, in the cheapest order. The first and last may be vectors.
Tensor multi_dot(const std::vector<Tensor>& chain, const ProductOptions& options = {});

/// A square matrix, or each of a batch, to a power from 0.
Tensor matrix_power(const Tensor& matrix, std::int64_t power);

// The products below are made of element-wise ones, so their operands may have any fills.

/// The matrix of each cell of `a` times each cell of `b`.
Tensor outer(const Tensor& a, const Tensor& b);

/// The Kronecker product.
Tensor kron(const Tensor& a, const Tensor& b);

/// The sum of the conjugate of `a` times `b`: along an axis, or over all cells, taken row-major.
Tensor vecdot(const Tensor& a, const Tensor& b, int axis = -1);
Tensor vdot(const Tensor& a, const Tensor& b);

/// The cross product of vectors of three cells, which lie along the last axis.
Tensor cross(const Tensor& a, const Tensor& b);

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
