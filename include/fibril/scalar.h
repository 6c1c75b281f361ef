// One value of any dtype.
#pragma once

#include <fibril/dtype.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <string>

#pragma GCC visibility push(default)
namespace fibril {

/// A number with its dtype. Any `Element` converts to a `Scalar`.
class Scalar {
 public:
  template <Element T>
  Scalar(T value) : dtype_(dtype_of<T>) {
    std::memcpy(bytes_.data(), &value, sizeof(T));
  }

  /// Copies one element of `dtype` from `bytes`.
  Scalar(Dtype dtype, const void* bytes);

  Dtype dtype() const { return dtype_; }
  const void* data() const { return bytes_.data(); }

  /// The value. Throws std::invalid_argument unless `T` is its type.
  template <Element T>
  T as() const {
    if (dtype_ != dtype_of<T>) detail::require_dtype(dtype_, dtype_of<T>);
    T value;
    std::memcpy(static_cast<void*>(&value), bytes_.data(), sizeof(T));
    return value;
  }

  /// The same number in another dtype. Floats round; any other change of value throws.
  Scalar to(Dtype dtype) const;

  std::string to_string() const;

 private:
  alignas(16) std::array<std::byte, 16> bytes_{};
  Dtype dtype_;
};

}  // namespace fibril
#pragma GCC visibility pop
