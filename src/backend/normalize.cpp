#include "cpu/kernels/normalize.h"

#include "backend/backend.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/view.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

std::optional<Array> normalize_fibers(const Tensor& tensor, int order) {
  const fibers::Fibers source = fibers::fibers_of(tensor);
  if (!fibers::long_fibers(source.starts, source.count()).empty()) return std::nullopt;
  return fibers::normalize(source, order);
}

}  // namespace

std::optional<Array> normalize(const Tensor& tensor, int axis, double order) {
  const bool has_loop =
      is_complex(tensor.dtype()) ? !is_on_gpu(tensor) : itemsize(tensor.dtype()) >= 4;
  if (!has_loop || (order != 1 && order != 2) || !fibers::has_table(tensor) ||
      inner_axis_of(layout_of(tensor)) != axis) {
    return std::nullopt;
  }
  return is_on_gpu(tensor) ? cuda::normalize(tensor, static_cast<int>(order))
                           : normalize_fibers(tensor, static_cast<int>(order));
}

}  // namespace fibril::backend
