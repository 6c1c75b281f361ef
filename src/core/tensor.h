// What a tensor is made of.
#pragma once

#include <fibril/tensor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/layout.h"

namespace fibril {

using detail::LevelArrays;
class MappedArrays;

/// A table of the fibers' starts that a format does not store. It is set once, by whichever thread
/// first finds it, and tensors with the same levels share it.
class KeptStarts {
 public:
  Array get() const { return is_set_.load(std::memory_order_acquire) ? starts_ : Array(); }

  void keep(const Array& starts) {
    if (is_claimed_.exchange(true)) return;
    starts_ = starts;
    is_set_.store(true, std::memory_order_release);
  }

 private:
  std::atomic<bool> is_claimed_ = false;
  std::atomic<bool> is_set_ = false;
  Array starts_;
};

/// The arrays of a tensor, as the kernels take and make them.
struct Arrays {
  std::vector<LevelArrays> levels;
  Array values;
  /// The cached starts of another tensor that has these levels, if any.
  std::shared_ptr<KeptStarts> kept_starts{};
};

struct detail::TensorState {
  Layout layout;
  Storage unchecked_storage;
  Scalar fill;
  std::int64_t nnz;
  std::shared_ptr<const MappedArrays> mapped;  ///< Set if the arrays lie in a file.
  std::shared_ptr<KeptStarts> kept_starts;     ///< Set if two or more levels are not dense.

  /// Makes a tensor without validating its arrays, which must be canonical, with `nnz` slots inside
  /// the shape.
  [[gnu::visibility("hidden")]] static Tensor make(Layout layout, Arrays arrays, const Scalar& fill,
                                                   std::int64_t nnz,
                                                   std::shared_ptr<const MappedArrays> mapped = {});

  static const TensorState& of(const Tensor& tensor) { return *tensor.state_; }

  /// The arrays of a mapped file are checked before they are handed out.
  const Storage& storage() const {
    if (mapped) [[unlikely]]
      check_mapped();
    return unchecked_storage;
  }
  const std::vector<LevelArrays>& levels() const { return storage().levels_; }

  [[gnu::visibility("hidden")]] void check_mapped() const;
};

using detail::TensorState;

inline const Layout& layout_of(const Tensor& tensor) { return TensorState::of(tensor).layout; }

/// `Data` is a tensor or an array.
template <class Data>
bool is_on_gpu(const Data& data) {
  return data.device() == Device::cuda;
}

[[noreturn]] void refuse_mixed_devices();

/// Nothing moves between devices unasked, so two operands must be on the same device.
inline void require_same_device(Device one, Device other) {
  if (one != other) refuse_mixed_devices();
}

/// Throws because the work that `what` names runs only on the CPU.
[[noreturn]] void refuse_on_gpu(std::string_view what);

/// The level arrays, for the CPU to read. Throws for a tensor on another device.
inline const std::vector<LevelArrays>& levels_of(const Tensor& tensor) {
  detail::require_cpu(tensor.device());
  return TensorState::of(tensor).levels();
}

/// A tensor of dense levels that shares these cells.
Tensor dense_tensor(const Array& cells, const Shape& shape, const Scalar& fill,
                    Order order = Order::row_major);

/// The bytes of the tensor's own arrays, without any starts that it has kept.
std::int64_t stored_bytes(const Tensor& tensor);

/// Aborts unless the tensor is canonical. Only a build with sanitizers defines and calls it.
void assert_canonical(const Tensor& tensor);

/// NumPy's `result_type`, of at least one tensor.
Dtype common_dtype(std::span<const Tensor> tensors);

/// The tensor's format without its pins, for results that choose their own widths.
inline Format unpinned_format(const Tensor& tensor) { return tensor.format().with_widths({}); }

}  // namespace fibril
