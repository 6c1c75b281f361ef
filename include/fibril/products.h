// Products of any number of tensors. A dense operand is one that stores every cell, and is fastest
// in the "dense" format. In a product with a dense operand, fills may be any finite number. In
// other products they must be zero. An unstored zero times NaN or infinity gives zero, but a stored
// zero gives NaN.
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
  /// Sums may stay in float32 and use fused multiply-adds. The result still does not depend on the
  /// number of threads.
  fast,
};

struct ProductOptions {
  /// The result's format. By default, a matrix takes the format of the first CSR or CSC operand,
  /// and any other result is COO. With dense operands, "dense" is the fastest.
  std::optional<Format> format{};
  Precision precision = Precision::exact;

  /// A tensor of the result's shape that names the cells to compute. A boolean mask names its true
  /// cells, and any other mask names its entries. The result stores exactly those cells, including
  /// zeros, and by default has the mask's format. As an exception, a boolean mask whose fill is
  /// true gives the ordinary product without the cells where the mask is false.
  std::optional<Tensor> mask{};

  /// The order of the multiplications, as NumPy's `einsum_path` gives it. Each step names places in
  /// the list of operands. Those operands leave the list, and their product is appended to it.
  /// Fibril plans any remaining steps. It ignores the path if the product has a mask or a nonzero
  /// fill.
  std::vector<std::vector<int>> path{};

  /// These two options apply only to `matmul`. Each row of the result keeps only its `keep` largest
  /// cells, as `keep_largest` would choose them, and only cells that are at least the threshold.
  /// Cells that are zero do not compete, unless a mask names them. The whole product is never held.
  std::optional<std::int64_t> keep{};
  std::optional<double> threshold{};
};

/// NumPy's subscripts, such as "ijk,jr,kr->ir". Fibril chooses the order of the multiplications.
Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options = {});

/// The matrix product. Axes before the last two are batch axes, and they broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options = {});

/// These overloads write every cell of the product into `out`, which must have the product's shape
/// and dtype, and must not overlap an operand. If the arguments are refused, `out` is left
/// untouched.
void einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
            const MutableDenseView& out, const ProductOptions& options = {});
void matmul(const Tensor& a, const Tensor& b, const MutableDenseView& out,
            const ProductOptions& options = {});

/// Sums over pairs of axes. The other axes of `a` are followed by those of `b`.
Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
                 const ProductOptions& options = {});

/// `dot` sums over the last axis of `a` and the second-to-last axis of `b`, or the only axis if `b`
/// is a vector. `inner` sums over the last axis of both. In either function, an operand of rank 0
/// scales the other operand.
Tensor dot(const Tensor& a, const Tensor& b, const ProductOptions& options = {});
Tensor inner(const Tensor& a, const Tensor& b, const ProductOptions& options = {});

/// The product of two or more matrices, in the cheapest order. The first and last may be vectors.
Tensor multi_dot(const std::vector<Tensor>& chain, const ProductOptions& options = {});

/// Raises a square matrix, or each matrix of a batch, to a power of 0 or more.
Tensor matrix_power(const Tensor& matrix, std::int64_t power);

// The products below are made of element-wise ones, so their operands may have any fills.

/// The matrix of each cell of `a` times each cell of `b`.
Tensor outer(const Tensor& a, const Tensor& b);

/// The Kronecker product.
Tensor kron(const Tensor& a, const Tensor& b);

/// The sum of conj(a) * b. `vecdot` sums along an axis, and `vdot` sums over all cells, paired in
/// row-major order.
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
/// of equally many columns. `y` must have the product's dtype, and overlap neither operand. If the
/// arguments are refused, `y` is left untouched.
///
/// The call allocates nothing for a CSR or BSR matrix of float32, float64 or complex128 with at
/// most 32,768 entries in a row, and a contiguous `x` of the same dtype.
void multiply_into(const Tensor& a, ArrayView x, MutableArrayView y,
                   const MultiplyIntoOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
