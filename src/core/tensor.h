// What a tensor is made of.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/layout.h"

namespace fibril {

using detail::LevelArrays;
class MappedArrays;

/// The arrays of a tensor, as the kernels take and make them.
struct Arrays {
  std::vector<LevelArrays> levels;
  Array values;
};

struct detail::TensorState {
  Layout layout;
  Storage unchecked_storage;
  Scalar fill;
  std::int64_t nnz;
  std::shared_ptr<const MappedArrays> mapped;  ///< If the arrays lie in a file.

  /// Checks nothing: the arrays must be canonical, with `nnz` slots inside the shape.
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

/// Of a tensor or an array.
template <class Data>
bool is_on_gpu(const Data& data) {
  return data.device() == Device::cuda;
}

[[noreturn]] void refuse_mixed_devices();

/// Nothing moves between devices unasked, so two operands must be on one.
inline void require_same_device(Device one, Device other) {
  if (one != other) refuse_mixed_devices();
}

/// For work that only the CPU does, which `what` names.
[[noreturn]] void refuse_on_gpu(std::string_view what);

/// For the CPU to read: it throws for a tensor on another device.
inline const std::vector<LevelArrays>& levels_of(const Tensor& tensor) {
  detail::require_cpu(tensor.device());
  return TensorState::of(tensor).levels();
}

/// A tensor of dense levels that shares these cells.
Tensor dense_tensor(const Array& cells, const Shape& shape, const Scalar& fill,
                    Order order = Order::row_major);

/// NumPy's `result_type`, of at least one tensor.
Dtype common_dtype(std::span<const Tensor> tensors);

/// The tensor's format without its pins, for results that choose their own widths.
inline Format unpinned_format(const Tensor& tensor) { return tensor.format().with_widths({}); }

}  // namespace fibril
