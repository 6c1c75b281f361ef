// Allocating arrays.
#pragma once

#include <fibril/array.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/memory.h"

namespace fibril {

/// An array while it is being written.
class Buffer {
 public:
  Buffer() = default;

  /// The elements are not initialised.
  Buffer(Dtype dtype, std::int64_t size) : Buffer(dtype, size, false) {}

  /// A buffer of zeros. Clearing costs nothing extra when the buffer gets fresh pages, which are
  /// already zero.
  static Buffer zeroed(Dtype dtype, std::int64_t size) { return {dtype, size, true}; }

  explicit operator bool() const { return data_ != nullptr; }
  Dtype dtype() const { return dtype_; }
  int width() const { return width_; }
  std::int64_t size() const { return size_; }
  std::int64_t nbytes() const { return size_ * width_; }

  /// The address of an element.
  std::byte* at(std::int64_t index) const { return data<std::byte>() + (index * width_); }

  template <class T>
  T* data() const {
    return static_cast<T*>(data_.get());
  }

  /// Faults in a fresh buffer, with each thread taking its own pages. Call this before threads
  /// scatter writes over the whole buffer.
  void touch_pages() const;

  /// Shares the elements, which from now on must not change.
  Array array() const { return *this ? array(size_) : Array(); }
  Array array(std::int64_t first_few) const { return {dtype_, data_, first_few}; }

 private:
  Buffer(Dtype dtype, std::int64_t size, bool zeroed);

  std::shared_ptr<void> data_;
  std::int64_t size_ = 0;
  int width_ = 1;
  Dtype dtype_ = Dtype::uint8;
};

/// The address of an element.
inline const std::byte* address_of(ArrayView view, std::int64_t index) {
  return static_cast<const std::byte*>(view.data()) +
         (index * view.stride() * itemsize(view.dtype()));
}

/// The elements as `T`, unchecked.
template <class T>
const T* elements(const Array& array) {
  return static_cast<const T*>(array.data());
}

/// Some consecutive elements, shared.
inline Array part_of(const Array& whole, std::int64_t first, std::int64_t count) {
  if (count == whole.size()) return whole;
  const auto* start =
      static_cast<const std::byte*>(whole.address()) + (first * itemsize(whole.dtype()));
  return {whole.dtype(), {std::make_shared<Array>(whole), start}, count, whole.device()};
}

inline ArrayView read_only(MutableArrayView view) {
  return {view.dtype(), view.address(), view.size(), 1, view.device()};
}

/// A writable view of an array. Requires that nothing else shares the array yet.
inline MutableArrayView writable(const Array& array) {
  return {array.dtype(), const_cast<void*>(array.address()), array.size(), array.device()};
}

/// Contiguous elements as an array that keeps only `owner` alive.
inline Array borrow(ArrayView view, const std::shared_ptr<const void>& owner = {}) {
  return {view.dtype(), std::shared_ptr<const void>(owner, view.address()), view.size(),
          view.device()};
}

}  // namespace fibril
