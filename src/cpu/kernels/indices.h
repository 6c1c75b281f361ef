// Arrays of indices that are 32 or 64 bits wide.
//
// A kernel asks for the width once for each fiber or tile, where the branch is always predicted.
// Only its loop over entries is compiled for both widths, by `visit`.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/buffer.h"
#include "core/parallel.h"

namespace fibril::fibers {

using Index32 = std::int32_t;
inline constexpr std::int64_t largest_index32 = std::numeric_limits<Index32>::max();

/// A pointer to indices. `Void` is `const void` if they are only read.
template <class Void>
class IndexPointer {
  template <class Index>
  using Element = std::conditional_t<std::is_const_v<Void>, const Index, Index>;

 public:
  IndexPointer(Element<Index32>* data) : data_(data), is_wide_(false) {}
  IndexPointer(Element<std::int64_t>* data) : data_(data), is_wide_(true) {}
  IndexPointer(const Buffer& buffer) : data_(buffer.data<void>()), is_wide_(buffer.width() == 8) {}
  IndexPointer(const Array& array)
    requires std::is_const_v<Void>
      : data_(array.data()), is_wide_(array.dtype() == Dtype::int64) {}

  bool is_wide() const { return is_wide_; }

  /// Requires that the indices have this type.
  template <class Index>
  Element<Index>* as() const {
    return static_cast<Element<Index>*>(data_);
  }

  /// Calls `work` with a pointer to int32 or to int64.
  template <class Work>
  auto visit(Work work) const {
    if (is_wide_) [[unlikely]] {
      return work(as<std::int64_t>());
    }
    return work(as<Index32>());
  }

  std::int64_t operator[](std::int64_t i) const {
    return visit([=](auto* data) -> std::int64_t { return data[i]; });
  }

  void set(std::int64_t i, std::int64_t index) const {
    visit([=]<class Index>(Index* data) { data[i] = static_cast<Index>(index); });
  }

  IndexPointer operator+(std::int64_t count) const {
    return visit([=](auto* data) { return IndexPointer(data + count); });
  }

  Void* address(std::int64_t i) const { return (*this + i).data_; }

  /// The position of the first of `count` ascending indices that is at least `bound`, or else
  /// `count`.
  std::int64_t count_below(std::int64_t count, std::int64_t bound) const {
    return visit([=](auto* data) { return std::lower_bound(data, data + count, bound) - data; });
  }

 private:
  Void* data_;
  bool is_wide_;
};

using Indices = IndexPointer<const void>;
using MutableIndices = IndexPointer<void>;

/// to[k] = from[k] + shift, for `count` indices. The arrays may be the same.
inline void copy_shifted(Indices from, std::int64_t count, std::int64_t shift, MutableIndices to) {
  from.visit([=](const auto* in) {
    to.visit([=]<class Index>(Index* out) {
      for (std::int64_t k = 0; k < count; ++k) out[k] = static_cast<Index>(in[k] + shift);
    });
  });
}

/// Widens indices of 8 or 16 bits to int32. Wider indices are returned without a copy.
Array at_least_32_bits(const Array& indices);

/// The numbers 0 to count - 1, as int32 if they fit, and else as int64.
Array counting(std::int64_t count);

/// table[places[k]] for each k.
Array look_up(const Array& table, const Array& places);

/// A pointer to a range of the array's elements as `dtype`. It points into the array if no cast is
/// needed, and else into `room`, which grows as needed.
const void* read_as(Dtype dtype, const Array& array, Range some, Buffer& room);

}  // namespace fibril::fibers
