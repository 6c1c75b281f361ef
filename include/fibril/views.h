// Views: a caller's dense cells as an operand, and a CSR matrix as rows.
#pragma once

#include <fibril/tensor.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#pragma GCC visibility push(default)
namespace fibril {

/// A view of a caller's dense cells. The cells must outlive the view and any tensor that the view
/// is converted to, but may change between calls. A view has no fill, and does not affect the
/// format of an element-wise result.
struct DenseView {
  Tensor cells;
  Shape shape = cells.shape();  ///< What the cells are broadcast to, if the caller repeats them.

  operator Tensor() const;
};

/// A `DenseView` of cells that a product may write.
struct MutableDenseView : DenseView {
  MutableArrayView destination;
  Order order;
};

namespace detail {

DenseView view(Dtype dtype, const void* cells, const Shape& shape, Order order);

}  // namespace detail

/// Views contiguous cells without copying them. eigen.h has an overload for Eigen's matrices.
template <Element T>
DenseView view(const T* cells, const Shape& shape, Order order = Order::row_major) {
  return detail::view(dtype_of<T>, cells, shape, order);
}

template <Element T>
  requires(!std::is_const_v<T>)
MutableDenseView view(T* cells, const Shape& shape, Order order = Order::row_major) {
  const DenseView readable = detail::view(dtype_of<T>, cells, shape, order);
  return {readable, {dtype_of<T>, cells, readable.cells.nnz()}, order};
}

namespace detail {

/// The matrix with indices of 32 or 64 bits. Throws unless it is CSR of that dtype, on the CPU.
Tensor checked_csr(const Tensor& matrix, Dtype dtype);

/// Reads indices of 32 or 64 bits. Every read takes the same branch, so the processor predicts it.
class IndexReader {
 public:
  IndexReader() = default;
  explicit IndexReader(const Array& indices)
      : data_(indices.data()), is_wide_(indices.dtype() == Dtype::int64) {}

  std::int64_t operator[](std::int64_t i) const {
    if (is_wide_) [[unlikely]] {
      return static_cast<const std::int64_t*>(data_)[i];
    }
    return static_cast<const std::int32_t*>(data_)[i];
  }

 private:
  const void* data_ = nullptr;
  bool is_wide_ = false;
};

}  // namespace detail

/// The entries of a CSR matrix, row by row. The view keeps the matrix's arrays alive.
template <Element T>
class CsrView {
 public:
  struct Entry {
    std::int64_t column;
    T value;
  };

  class Iterator {
   public:
    using value_type = Entry;                // NOLINT(readability-identifier-naming)
    using difference_type = std::ptrdiff_t;  // NOLINT(readability-identifier-naming)

    Iterator() = default;
    Iterator(detail::IndexReader columns, const T* values, std::int64_t entry)
        : columns_(columns), values_(values), entry_(entry) {}

    Entry operator*() const { return {columns_[entry_], values_[entry_]}; }
    Iterator& operator++() {
      ++entry_;
      return *this;
    }
    Iterator operator++(int) { return {columns_, values_, entry_++}; }
    bool operator==(const Iterator& other) const { return entry_ == other.entry_; }
    difference_type operator-(const Iterator& other) const { return entry_ - other.entry_; }

   private:
    detail::IndexReader columns_;
    const T* values_ = nullptr;
    std::int64_t entry_ = 0;
  };

  /// The entries of one row, by ascending column. It is valid for as long as the matrix lives.
  struct Row {
    Iterator first;
    Iterator last;

    Iterator begin() const { return first; }
    Iterator end() const { return last; }
    std::int64_t size() const { return last - first; }
  };

  explicit CsrView(const Tensor& matrix)
      : matrix_(detail::checked_csr(matrix, dtype_of<T>)),
        rows_(matrix_.shape()[0]),
        starts_(matrix_.storage().positions(1)),
        columns_(matrix_.storage().coordinates(1)),
        values_(static_cast<const T*>(matrix_.storage().values().data())) {}

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return matrix_.shape()[1]; }

  /// Requires 0 <= i < rows().
  Row row(std::int64_t i) const {
    return {{columns_, values_, starts_[i]}, {columns_, values_, starts_[i + 1]}};
  }

 private:
  Tensor matrix_;
  std::int64_t rows_;
  detail::IndexReader starts_;
  detail::IndexReader columns_;
  const T* values_;
};

/// Views the rows of a matrix. Throws std::invalid_argument unless the matrix is CSR, is on the
/// CPU, and has the element type `T`.
template <Element T>
CsrView<T> csr_view(const Tensor& matrix) {
  return CsrView<T>(matrix);
}

}  // namespace fibril
#pragma GCC visibility pop
