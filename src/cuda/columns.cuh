// Device arrays as kernels see them. Widths and dtypes are looked at inside the kernels: all
// threads take the same branch, which costs a GPU nothing, and each kernel is compiled once.
#pragma once

#include <fibril/scalar.h>
#include <fibril/shape.h>

#include <array>
#include <cstdint>

#include "core/dtype.h"
#include "cuda/batches.cuh"

namespace fibril::cuda {

/// Indices of any width. Without an array, element i is i.
class Column {
 public:
  Column() = default;
  Column(const Array& array)
      : data_(address_as<void>(array)), width_(array ? itemsize(array.dtype()) : 0) {}

  FIBRIL_KERNEL std::int64_t operator[](std::int64_t i) const {
    if (width_ != 0) visit([&](const auto* data) { i = data[i]; });
    return i;
  }

  FIBRIL_KERNEL Indices operator[](Indices at) const {
    if (width_ == 0) return at;
    visit([&](const auto* data) {
      for (std::int64_t& i : at) i = data[i];
    });
    return at;
  }

  FIBRIL_KERNEL void set(std::int64_t i, std::uint64_t index) const {
    visit([&]<class T>(T* data) { data[i] = static_cast<T>(index); });
  }

  template <class Number>
  FIBRIL_KERNEL void set(const Indices& at, const Batch<Number>& indices) const {
    visit([&]<class T>(T* data) {
      for (int k = 0; k < batch_size; ++k) data[at[k]] = static_cast<T>(indices[k]);
    });
  }

 private:
  template <class Visit>
  FIBRIL_KERNEL void visit(const Visit& visit) const {
    if (width_ == 4) return visit(static_cast<std::uint32_t*>(data_));
    if (width_ == 8) return visit(static_cast<std::int64_t*>(data_));
    if (width_ == 2) return visit(static_cast<std::uint16_t*>(data_));
    visit(static_cast<std::uint8_t*>(data_));
  }

  void* data_ = nullptr;
  int width_ = 0;
};

/// One value's bytes.
using Pattern = std::array<std::uint64_t, 2>;

Pattern pattern_of(const Scalar& value);

/// Values as raw bits, for kernels that only move them. A value of 16 bytes is two words.
class Bits {
 public:
  Bits(ArrayView array);

  FIBRIL_KERNEL void copy(std::int64_t i, const Bits& to, std::int64_t j) const {
    for (int w = 0; w < words_; ++w) to.column_.set((j * words_) + w, column_[(i * words_) + w]);
  }

  FIBRIL_KERNEL void copy(const Indices& from, const Bits& to, const Indices& at) const {
    for (int w = 0; w < words_; ++w) to.column_.set(word(at, w), column_[word(from, w)]);
  }

  FIBRIL_KERNEL bool are_same(std::int64_t i, std::int64_t j) const {
    return column_[i * words_] == column_[j * words_] &&
           column_[((i + 1) * words_) - 1] == column_[((j + 1) * words_) - 1];
  }

  FIBRIL_KERNEL void set(std::int64_t i, const Pattern& value) const {
    if (words_ == 1) return column_.set(i, value[0]);
    column_.set(2 * i, value[0]);
    column_.set((2 * i) + 1, value[1]);
  }

 private:
  FIBRIL_KERNEL Indices word(const Indices& at, int w) const {
    return each([&](int k) { return (at[k] * words_) + w; });
  }

  Column column_;
  int words_;
};

/// A complex number for kernels. std::complex is built on a type that device code lacks.
template <class Part>
struct ComplexParts {
  using value_type = Part;

  constexpr ComplexParts(Part real = 0, Part imag = 0) : real_(real), imag_(imag) {}
  constexpr Part real() const { return real_; }
  constexpr Part imag() const { return imag_; }
  friend constexpr bool operator==(ComplexParts a, ComplexParts b) {
    return a.real_ == b.real_ && a.imag_ == b.imag_;
  }
  friend constexpr ComplexParts operator+(ComplexParts a, ComplexParts b) {
    return {a.real_ + b.real_, a.imag_ + b.imag_};
  }
  friend constexpr ComplexParts operator-(ComplexParts a, ComplexParts b) { return a + -b; }
  constexpr ComplexParts operator-() const { return {-real_, -imag_}; }
  constexpr ComplexParts operator/(Part divisor) const {
    return {real_ / divisor, imag_ / divisor};
  }
  constexpr ComplexParts& operator+=(ComplexParts other) { return *this = *this + other; }

 private:
  Part real_;
  Part imag_;
};

/// The type that kernels use for elements of type T.
template <class T>
using OnDevice = std::conditional_t<std::same_as<T, std::complex<double>>, ComplexParts<double>, T>;

/// `visit_dtype` for kernels: calls `visit(T{})`.
template <class Visit>
FIBRIL_KERNEL void visit_element(Dtype dtype, Visit visit) {
  switch (dtype) {
    case Dtype::bool_: return visit(bool{});
    case Dtype::int8: return visit(std::int8_t{});
    case Dtype::int16: return visit(std::int16_t{});
    case Dtype::int32: return visit(std::int32_t{});
    case Dtype::int64: return visit(std::int64_t{});
    case Dtype::uint8: return visit(std::uint8_t{});
    case Dtype::uint16: return visit(std::uint16_t{});
    case Dtype::uint32: return visit(std::uint32_t{});
    case Dtype::uint64: return visit(std::uint64_t{});
    case Dtype::float16: return visit(Float16{});
    case Dtype::bfloat16: return visit(BFloat16{});
    case Dtype::float32: return visit(float{});
    case Dtype::float64: return visit(double{});
    case Dtype::complex64: return visit(ComplexParts<float>{});
    case Dtype::complex128: return visit(ComplexParts<double>{});
  }
}

/// Elements of any dtype, which are cast as they are read and written.
class Cells {
 public:
  Cells(ArrayView array) : data_(address_as<void>(array)), dtype_(array.dtype()) {}

  template <class T>
  FIBRIL_KERNEL T get(std::int64_t i) const {
    T value{};
    visit_element(dtype_, [&]<class Own>(Own) { value = cast<T>(static_cast<Own*>(data_)[i]); });
    return value;
  }

  template <class T>
  FIBRIL_KERNEL void set(std::int64_t i, T value) const {
    visit_element(dtype_, [&]<class Own>(Own) { static_cast<Own*>(data_)[i] = cast<Own>(value); });
  }

 private:
  void* data_;
  Dtype dtype_;
};

/// One element, brought to the host.
std::int64_t fetch_index(const Array& indices, std::int64_t index);

/// A fixed-capacity list of small structs, such as one for each level, or for each axis of two
/// shapes. It is passed as a kernel parameter, which saves a copy to the device and the wait for
/// it.
template <class Row, int Capacity = 2 * max_rank>
class Table {
 public:
  void push_back(const Row& row) { rows_.at(size_++) = row; }

  constexpr int size() const { return size_; }
  constexpr const Row& operator[](int index) const { return rows_[index]; }

 private:
  std::array<Row, Capacity> rows_{};
  int size_ = 0;
};

/// from[index[i]], or `from` itself without an index.
Array gather(const Array& from, const Array& index);

/// to[index[i]] = from[i].
void scatter(const Array& from, const Array& index, ArrayView to);

/// The indices as `dtype`, without a copy if they already have that dtype.
Array convert_indices(const Array& indices, Dtype dtype);

/// 0, 1, 2 and so on.
Array counting(std::int64_t count);

Array zero_indices(std::int64_t count);

/// to[i] = from[i] + shift, for indices. Without an array, from[i] is i.
void write_shifted(const Array& from, std::int64_t shift, const Array& to);

/// The sum of each column times its weight, such as a stride. The result may be one of the columns
/// itself.
Array weighted_sum(std::span<const Array> columns, const Shape& weights, std::int64_t count);

}  // namespace fibril::cuda
