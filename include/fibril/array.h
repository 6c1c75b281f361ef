// One-dimensional arrays that know their dtype.
#pragma once

#include <fibril/dtype.h>

#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <utility>

#pragma GCC visibility push(default)
namespace fibril {

/// Where elements lie: in the host's memory, or in a GPU's.
enum class Device : std::uint8_t { cpu, cuda };

namespace detail {

/// Throws std::invalid_argument, for work that only the CPU does.
[[noreturn]] void refuse_device();

inline void require_cpu(Device device) {
  if (device != Device::cpu) refuse_device();
}

}  // namespace detail

/// A range that converts to a view, such as a std::vector, a std::array or a std::span.
template <class R>
concept ElementRange = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                       Element<std::ranges::range_value_t<R>>;

/// A read-only view of the caller's elements, which must stay alive during the call that takes it.
class ArrayView {
 public:
  /// `stride` counts elements, and may be zero or negative.
  ArrayView(Dtype dtype, const void* data, std::int64_t size, std::int64_t stride = 1,
            Device device = Device::cpu)
      : data_(data), size_(size), stride_(size > 1 ? stride : 1), dtype_(dtype), device_(device) {}

  template <ElementRange R>
  ArrayView(const R& range)
      : ArrayView(dtype_of<std::ranges::range_value_t<R>>, std::ranges::data(range),
                  std::ranges::ssize(range)) {}

  Dtype dtype() const { return dtype_; }
  Device device() const { return device_; }
  std::int64_t size() const { return size_; }
  std::int64_t stride() const { return stride_; }

  /// The address of the elements on their device. `data` returns the same address, but throws
  /// unless the device is the CPU.
  const void* address() const { return data_; }
  const void* data() const {
    detail::require_cpu(device_);
    return data_;
  }

 private:
  const void* data_;
  std::int64_t size_;
  std::int64_t stride_;
  Dtype dtype_;
  Device device_;
};

/// Contiguous elements that the caller owns and a call writes.
class MutableArrayView {
 public:
  MutableArrayView(Dtype dtype, void* data, std::int64_t size, Device device = Device::cpu)
      : data_(data), size_(size), dtype_(dtype), device_(device) {}

  template <ElementRange R>
    requires std::ranges::borrowed_range<R>
  MutableArrayView(R&& range)
      : MutableArrayView(dtype_of<std::ranges::range_value_t<R>>, std::ranges::data(range),
                         std::ranges::ssize(range)) {}

  Dtype dtype() const { return dtype_; }
  Device device() const { return device_; }
  std::int64_t size() const { return size_; }

  /// The address of the elements on their device. `data` returns the same address, but throws
  /// unless the device is the CPU.
  void* address() const { return data_; }
  void* data() const {
    detail::require_cpu(device_);
    return data_;
  }

 private:
  void* data_;
  std::int64_t size_;
  Dtype dtype_;
  Device device_;
};

/// A span that keeps its elements alive, so it may outlive the array or the tensor that it came
/// from.
template <Element T>
class Elements : public std::span<const T> {
 public:
  Elements() = default;
  Elements(std::span<const T> elements, std::shared_ptr<const void> owner)
      : std::span<const T>(elements), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

/// Contiguous, immutable elements. Copies share them and keep them alive.
class Array {
 public:
  /// A null array, which differs from an array of no elements.
  Array() = default;

  /// Shares `size` elements at `data`, which must never change.
  Array(Dtype dtype, std::shared_ptr<const void> data, std::int64_t size,
        Device device = Device::cpu)
      : data_(std::move(data)), size_(size), dtype_(dtype), device_(device), exists_(true) {}

  /// False for a null array.
  explicit operator bool() const { return exists_; }
  operator ArrayView() const { return {dtype_, address(), size_, 1, device_}; }

  Dtype dtype() const { return dtype_; }
  Device device() const { return device_; }
  std::int64_t size() const { return size_; }
  std::int64_t nbytes() const { return size_ * itemsize(dtype_); }

  /// The address of the elements on their device. `data` returns the same address, but throws
  /// unless the device is the CPU.
  const void* address() const { return data_.get(); }
  const void* data() const {
    detail::require_cpu(device_);
    return data_.get();
  }

  /// The elements. Throws std::invalid_argument unless `T` is their type.
  template <Element T>
  Elements<T> as() const {
    detail::require_dtype(dtype_, dtype_of<T>);
    return {{static_cast<const T*>(data()), static_cast<std::size_t>(size_)}, data_};
  }

 private:
  std::shared_ptr<const void> data_;
  std::int64_t size_ = 0;
  Dtype dtype_ = Dtype::uint8;
  Device device_ = Device::cpu;
  bool exists_ = false;
};

}  // namespace fibril
#pragma GCC visibility pop

/// As with a span, iterators are valid for as long as any array shares the elements.
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<fibril::Elements<T>> = true;
