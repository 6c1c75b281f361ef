// Exchanging matrices with Eigen 3.4, and solving with its iterative solvers. Only a program
// that includes this header needs Eigen.
#pragma once

#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/errors.h>
#include <fibril/indexing.h>
#include <fibril/layout.h>
#include <fibril/products.h>

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>
#include <limits>
#include <stdexcept>
#include <string>

namespace fibril {
namespace detail {

template <Element T>
void require_matrix_of(const Tensor& tensor, const std::string& operation) {
  if (tensor.ndim() != 2) {
    throw detail::ErrorLike<std::invalid_argument>(
        operation + ": the tensor has " + std::to_string(tensor.ndim()) +
        " axes, and Eigen takes 2; unfold or reshape it first");
  }
  if (tensor.dtype() != dtype_of<T>) {
    throw detail::ErrorLike<std::invalid_argument>(
        operation + ": the tensor is " + std::string(to_string(tensor.dtype())) + ", not " +
        std::string(to_string(dtype_of<T>)) + "; use astype first");
  }
  require_cpu(tensor.device());
}

}  // namespace detail

/// Views a dense matrix, array, map or block without copying it, as an operand or as a product's
/// result. A vector has one axis. Throws if there are gaps between the cells, as in most blocks.
template <class Dense, class Plain = std::remove_cvref_t<Dense>>
  requires std::derived_from<Plain, Eigen::DenseBase<Plain>> &&
           // A temporary that owns its cells would be gone before the view is used.
           (std::is_lvalue_reference_v<Dense> ||
            !std::derived_from<Plain, Eigen::PlainObjectBase<Plain>>)
auto view(Dense&& dense) {
  const bool has_gaps = (dense.innerSize() > 1 && dense.innerStride() != 1) ||
                        (dense.outerSize() > 1 && dense.outerStride() != dense.innerSize());
  if (has_gaps) {
    throw detail::ErrorLike<std::invalid_argument>(
        "view: the cells are not contiguous; copy them into a matrix first");
  }
  const Shape shape =
      Plain::IsVectorAtCompileTime ? Shape{dense.size()} : Shape{dense.rows(), dense.cols()};
  return view(dense.data(), shape, Plain::IsRowMajor ? Order::row_major : Order::column_major);
}

/// Copies an Eigen sparse matrix, including its stored zeros. The result is CSR if the matrix is
/// row-major, and CSC otherwise.
template <Element T, int Options, class StorageIndex>
Tensor from_eigen(const Eigen::SparseMatrix<T, Options, StorageIndex>& matrix) {
  if (!matrix.isCompressed()) {
    auto compressed = matrix;
    compressed.makeCompressed();
    return from_eigen(compressed);
  }
  const ArrayView starts(dtype_of<StorageIndex>, matrix.outerIndexPtr(), matrix.outerSize() + 1);
  const ArrayView inner(dtype_of<StorageIndex>, matrix.innerIndexPtr(), matrix.nonZeros());
  return assemble({matrix.rows(), matrix.cols()}, matrix.IsRowMajor ? "csr" : "csc",
                  {{}, {starts, inner}}, {dtype_of<T>, matrix.valuePtr(), matrix.nonZeros()});
}

/// Copies any Eigen sparse expression, map or vector. The result has two axes.
template <class Derived>
Tensor from_eigen(const Eigen::SparseMatrixBase<Derived>& expression) {
  constexpr int order = Derived::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor;
  using Plain =
      Eigen::SparseMatrix<typename Derived::Scalar, order, typename Derived::StorageIndex>;
  return from_eigen(Plain(expression));
}

/// Copies a matrix in any format to Eigen, including its stored zeros. The matrix's dtype must be
/// `T`, and its fill must be zero unless it stores every cell.
template <Element T = double, int Options = Eigen::ColMajor, class StorageIndex = int>
Eigen::SparseMatrix<T, Options, StorageIndex> to_eigen(const Tensor& matrix) {
  using Result = Eigen::SparseMatrix<T, Options, StorageIndex>;
  detail::require_matrix_of<T>(matrix, "to_eigen");
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  const bool stores_every_cell = columns == 0 || matrix.nnz() / columns == rows;
  if (matrix.fill_value().as<T>() != T{} && !stores_every_cell) {
    throw detail::ErrorLike<std::invalid_argument>(
        "to_eigen: Eigen cannot hold the fill " + matrix.fill_value().to_string() +
        "; the \"dense\" format stores every cell, and needs no fill");
  }
  if (const std::int64_t most = std::max({rows, columns, matrix.nnz()});
      most > std::numeric_limits<StorageIndex>::max()) {
    throw detail::ErrorLike<std::overflow_error>("to_eigen: Eigen's index cannot count to " +
                                                 std::to_string(most) +
                                                 "; ask for a wider StorageIndex");
  }
  constexpr int bits = 8 * sizeof(StorageIndex);
  const Format format = Format(Result::IsRowMajor ? "csr" : "csc").with_widths({bits, bits});
  const Storage storage = asformat(matrix, format).storage();
  Result result(rows, columns);
  result.resizeNonZeros(storage.values().size());
  const auto copy = []<class Item>(const Array& from, Item* to) {
    std::copy_n(static_cast<const Item*>(from.data()), from.size(), to);
  };
  copy(storage.positions(1), result.outerIndexPtr());
  copy(storage.coordinates(1), result.innerIndexPtr());
  copy(storage.values(), result.valuePtr());
  return result;
}

template <class T>
class EigenOperator;

}  // namespace fibril

/// Tells Eigen to treat an `EigenOperator` as a sparse matrix.
template <class T>
struct Eigen::internal::traits<fibril::EigenOperator<T>> : traits<SparseMatrix<T, RowMajor>> {};

namespace fibril {

/// Wraps a matrix for Eigen's iterative solvers, which keep a reference to the operator. Products
/// call `multiply_into`, so CSR and BSR are the fastest formats. A solver may use the diagonal or
/// the identity preconditioner, but the least-squares solver may use only the identity.
/// `ConjugateGradient` and `MINRES` need `Eigen::Lower | Eigen::Upper`.
template <class T = double>
class EigenOperator : public Eigen::EigenBase<EigenOperator<T>> {
 public:
  // Eigen asks for these by name.
  using Scalar = T;
  using RealScalar = Eigen::NumTraits<T>::Real;
  using StorageIndex = int;
  // NOLINTBEGIN(readability-identifier-naming)
  static constexpr int ColsAtCompileTime = Eigen::Dynamic;
  static constexpr int MaxColsAtCompileTime = Eigen::Dynamic;
  static constexpr bool IsRowMajor = true;
  Eigen::Index outerSize() const { return rows(); }
  // NOLINTEND(readability-identifier-naming)

  /// Shares the matrix, whose dtype must be `T`.
  explicit EigenOperator(Tensor matrix, Precision precision = Precision::exact)
      : matrix_(std::move(matrix)), precision_(precision) {
    detail::require_matrix_of<T>(matrix_, "EigenOperator");
  }

  Eigen::Index rows() const { return matrix_.shape()[0]; }
  Eigen::Index cols() const { return matrix_.shape()[1]; }

  /// The conjugate transpose. A real matrix is shared, not copied.
  EigenOperator adjoint() const {
    if constexpr (Eigen::NumTraits<T>::IsComplex) {
      return EigenOperator(transpose(conj(matrix_)), precision_);
    } else {
      return EigenOperator(transpose(matrix_), precision_);
    }
  }

  /// Eigen's lazy product with a dense vector or matrix.
  template <class Factor>
  auto operator*(const Eigen::MatrixBase<Factor>& x) const {
    if (x.rows() != cols()) {
      throw detail::ErrorLike<std::invalid_argument>(
          "EigenOperator: a matrix of " + std::to_string(cols()) + " columns cannot multiply " +
          std::to_string(x.rows()) + " rows");
    }
    return Eigen::Product<EigenOperator, Factor>(*this, x.derived());
  }

 private:
  template <class, class, class, class, int>
  friend struct Eigen::internal::generic_product_impl;
  friend class Eigen::DiagonalPreconditioner<T>;

  /// Visits only the diagonal, which is all that `Eigen::DiagonalPreconditioner` looks for.
  class InnerIterator {
   public:
    InnerIterator(const EigenOperator& owner, Eigen::Index row) : owner_(owner), row_(row) {}

    explicit operator bool() const { return row_ < owner_.cols(); }
    void operator++() { row_ = owner_.cols(); }
    Eigen::Index index() const { return row_; }
    T value() const { return at(owner_.matrix_, {row_, row_}).template as<T>(); }

   private:
    const EigenOperator& owner_;
    Eigen::Index row_;
  };

  /// y = alpha * matrix * x + beta * y. Operands that do not lie row-major are copied.
  template <class X, class Y>
  void multiply(const X& x, Y& y, T alpha, T beta) const {
    constexpr bool is_vector = X::ColsAtCompileTime == 1;
    using Rows = Eigen::Matrix<T, Eigen::Dynamic, is_vector ? 1 : Eigen::Dynamic,
                               is_vector ? Eigen::ColMajor : Eigen::RowMajor>;
    const auto write = [&](T* cells) {
      const auto from = [&](const auto& rows) {
        multiply_into(matrix_, {dtype_of<T>, rows.data(), rows.size()},
                      {dtype_of<T>, cells, y.size()}, {alpha, beta, precision_});
      };
      if constexpr (is_vector) {
        from(Eigen::Ref<const Rows>(x));
      } else {
        from(Rows(x));
      }
    };
    if constexpr (is_vector && Y::ColsAtCompileTime == 1 && Y::InnerStrideAtCompileTime == 1) {
      write(y.data());
    } else {
      Rows sums = y;
      write(sums.data());
      y = sums;
    }
  }

  Tensor matrix_;
  Precision precision_;
};

}  // namespace fibril

template <class T, class Factor, int Kind>
struct Eigen::internal::generic_product_impl<fibril::EigenOperator<T>, Factor, Eigen::SparseShape,
                                             Eigen::DenseShape, Kind>
    : generic_product_impl_base<fibril::EigenOperator<T>, Factor,
                                generic_product_impl<fibril::EigenOperator<T>, Factor>> {
  // NOLINTBEGIN(readability-identifier-naming)
  template <class Y>
  static void evalTo(Y& y, const fibril::EigenOperator<T>& a, const Factor& x) {
    a.multiply(x, y, T{1}, T{0});
  }

  template <class Y>
  static void scaleAndAddTo(Y& y, const fibril::EigenOperator<T>& a, const Factor& x, T alpha) {
    a.multiply(x, y, alpha, T{1});
  }
  // NOLINTEND(readability-identifier-naming)
};
