// Device arrays as kernels see them. Widths and dtypes are looked at inside the kernels: all
// threads take the same branch, which costs a GPU nothing, and each kernel is compiled once.
#pragma once

#include <fibril/scalar.h>

#include <cstdint>
#include <vector>

#include "core/dtype.h"
#include "cuda/launch.cuh"

namespace fibril::cuda {

/// For an array that is still being written, or is only read.
template <class T>
T* elements(ArrayView array) {
  return static_cast<T*>(const_cast<void*>(array.address()));
}

/// Indices of any width. Without an array, element i is i.
class Column {
 public:
  Column() = default;
  Column(const Array& array)
      : data_(elements<void>(array)), width_(array ? itemsize(array.dtype()) : 0) {}

  FIBRIL_KERNEL std::int64_t operator[](std::int64_t i) const {
    switch (width_) {
      case 0: return i;
      case 1: return static_cast<const std::uint8_t*>(data_)[i];
      case 2: return static_cast<const std::uint16_t*>(data_)[i];
      case 4: return static_cast<const std::uint32_t*>(data_)[i];
      default: return static_cast<const std::int64_t*>(data_)[i];
    }
  }

  FIBRIL_KERNEL void set(std::int64_t i, std::uint64_t index) const {
    switch (width_) {
      case 1: static_cast<std::uint8_t*>(data_)[i] = static_cast<std::uint8_t>(index); break;
      case 2: static_cast<std::uint16_t*>(data_)[i] = static_cast<std::uint16_t>(index); break;
      case 4: static_cast<std::uint32_t*>(data_)[i] = static_cast<std::uint32_t>(index); break;
      default: static_cast<std::uint64_t*>(data_)[i] = index;
    }
  }

 private:
  void* data_ = nullptr;
  int width_ = 0;
};

/// Values as bits to move. One of 16 bytes is two words.
class Bits {
 public:
  Bits(ArrayView array);

  FIBRIL_KERNEL void copy(std::int64_t i, const Bits& to, std::int64_t j) const {
    for (int w = 0; w < words_; ++w) to.column_.set((j * words_) + w, column_[(i * words_) + w]);
  }

 private:
  Column column_;
  int words_;
};

/// std::complex is built on a type that device code lacks.
template <class Part>
struct ComplexParts {
  using value_type = Part;

  constexpr ComplexParts(Part real = 0, Part imag = 0) : real_(real), imag_(imag) {}
  constexpr Part real() const { return real_; }
  constexpr Part imag() const { return imag_; }
  friend constexpr bool operator==(ComplexParts a, ComplexParts b) {
    return a.real_ == b.real_ && a.imag_ == b.imag_;
  }

 private:
  Part real_;
  Part imag_;
};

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

Array upload(ArrayView host);

/// One element, brought to the host.
Scalar fetch(ArrayView array, std::int64_t index);
std::int64_t fetch_index(const Array& indices, std::int64_t index);

/// A few small structs for a kernel to read. It must outlive the launch, but not the kernel.
template <class T>
class Table {
 public:
  explicit Table(const std::vector<T>& rows)
      : bytes_(upload({Dtype::uint8, rows.data(), std::ssize(rows) * std::int64_t{sizeof(T)}})) {}

  const T* rows() const { return elements<T>(bytes_); }

 private:
  Array bytes_;
};

/// from[index[i]], or `from` itself without an index.
Array gather(const Array& from, const Array& index);

/// Shared if they have that dtype.
Array convert_indices(const Array& indices, Dtype dtype);

/// 0, 1, 2 and so on.
Array iota(std::int64_t count);

}  // namespace fibril::cuda
