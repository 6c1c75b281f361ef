#include "cpu/kernels/normalize.h"

#include "backend/backend.h"
#include "cpu/kernels/executor.h"
#include "cuda/backend.h"

namespace fibril::backend {
namespace {

std::optional<Array> normalize_fibers(const Tensor& tensor, int order) {
  const fibers::Fibers source = fibers::fibers_of(tensor);
  if (!fibers::long_fibers(source.pattern().starts, source.count()).empty()) return std::nullopt;
  return fibers::normalize(source, order);
}

}  // namespace

std::optional<Tensor> normalize(const Tensor& tensor, int axis, double order) {
  const bool is_float = tensor.dtype() == Dtype::float32 || tensor.dtype() == Dtype::float64;
  if (!is_float || (order != 1 && order != 2) || !fibers::has_fibers(tensor) ||
      inner_axis_of(tensor) != axis) {
    return std::nullopt;
  }
  const std::optional<Array> values = is_on_gpu(tensor)
                                          ? cuda::normalize(tensor, static_cast<int>(order))
                                          : normalize_fibers(tensor, static_cast<int>(order));
  if (!values) return std::nullopt;
  return TensorState::make(layout_of(tensor), {TensorState::of(tensor).levels(), *values},
                           tensor.fill_value(), tensor.nnz());
}

}  // namespace fibril::backend
