#include "core/tensor.h"

#include <algorithm>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "core/mapped.h"
#include "core/value_pins.h"

namespace fibril {

Tensor TensorState::make(Layout layout, Arrays arrays, const Scalar& fill, std::int64_t nnz,
                         std::shared_ptr<const MappedArrays> mapped) {
  if (const ValuePins* pins = ValuePins::of(layout.format())) {
    pins->check(arrays.values, fill, layout.rank() > 0 && is_padded(layout.levels().back().kind));
    layout = Layout(layout.shape(), ValuePins().put_on(layout.format()));
  }
  Storage storage;
  storage.level_sizes_ = layout.level_sizes();
  storage.levels_ = std::move(arrays.levels);
  storage.values_ = std::move(arrays.values);
  const bool lacks_starts = std::ranges::count(layout.levels(), LevelKind::dense, &Level::kind) <
                            layout.level_count() - 1;
  if (lacks_starts && !arrays.kept_starts) arrays.kept_starts = std::make_shared<KeptStarts>();
  Tensor tensor(std::make_shared<const TensorState>(
      TensorState{std::move(layout), std::move(storage), fill, nnz, std::move(mapped),
                  std::move(arrays.kept_starts)}));
#ifdef FIBRIL_CHECK_RESULTS
  assert_canonical(tensor);
#endif
  return tensor;
}

void TensorState::check_mapped() const { mapped->check(); }

void refuse_mixed_devices() {
  throw InvalidArgument("one operand is on the CPU and another on the GPU; ",
                        "move them to one device first");
}

void detail::refuse_device() { refuse_on_gpu("this"); }

void refuse_on_gpu(std::string_view what) {
  throw InvalidArgument(what, " runs on the CPU only, and the data is on the GPU; ",
                        "move it there first with to_device");
}

Tensor dense_tensor(const Array& cells, const Shape& shape, const Scalar& fill, Order order) {
  return TensorState::make(dense_layout(shape, order),
                           {std::vector<LevelArrays>(shape.size()), cells}, fill, cells.size());
}

Dtype common_dtype(std::span<const Tensor> tensors) {
  // Floats come first, since two integers may promote to more than a float needs to hold either.
  Dtype dtype = std::ranges::max(tensors, {}, &Tensor::dtype).dtype();
  for (const Tensor& tensor : tensors) dtype = promote(dtype, tensor.dtype());
  return dtype;
}

const LevelArrays& Storage::at(int level) const {
  if (level < 0 || level >= std::ssize(levels_)) {
    throw OutOfRange("storage: there is no level ", level, " among ", levels_.size(), " levels");
  }
  return levels_[level];
}

/// Containers and bindings make default tensors only to overwrite them, so all share one state. It
/// is never destroyed, because a thread may still use it while the program exits.
Tensor::Tensor() {
  static const auto* const nothing = new Tensor(
      TensorState::make({{}, Format()}, {{}, Buffer(Dtype::bool_, 0).array()}, false, 0));
  state_ = nothing->state_;
}

const Shape& Tensor::shape() const { return state_->layout.shape(); }
const Format& Tensor::format() const { return state_->layout.format(); }
const Storage& Tensor::storage() const { return state_->storage(); }
Device Tensor::device() const { return state_->unchecked_storage.values().device(); }
const Scalar& Tensor::fill_value() const { return state_->fill; }
std::int64_t Tensor::nnz() const { return state_->nnz; }

std::int64_t Tensor::nbytes() const {
  return stored_bytes(*this) + (state_->kept_starts ? state_->kept_starts->get().nbytes() : 0);
}

std::int64_t stored_bytes(const Tensor& tensor) {
  const Storage& arrays = TensorState::of(tensor).unchecked_storage;
  std::int64_t total = arrays.values().nbytes();
  for (int level = 0; level < layout_of(tensor).level_count(); ++level) {
    total += arrays.positions(level).nbytes() + arrays.coordinates(level).nbytes();
  }
  return total;
}

}  // namespace fibril
