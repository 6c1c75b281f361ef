// To and from dense arrays, which are tensors whose levels are all dense.
#include <fibril/create.h>

#include "backend/backend.h"
#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/simd/values.h"
#include "backend/cuda/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "core/tensor.h"

namespace fibril {
namespace {

void check_cell_count(const Shape& shape, std::int64_t count) {
  if (Natural::product(shape) != Natural(count)) {
    throw InvalidArgument("shape ", shape, " has ", Natural::product(shape),
                          " cells, but the array has ", count);
  }
}

}  // namespace

void to_dense(const Tensor& tensor, MutableArrayView out) {
  as_operation("to_dense", [&] {
    if (out.dtype() != tensor.dtype()) {
      throw InvalidArgument("the tensor is ", tensor.dtype(), ", but the array is ", out.dtype(),
                            "; use astype first");
    }
    check_cell_count(tensor.shape(), out.size());
    if (out.device() != tensor.device()) {
      throw InvalidArgument("the array must be on the tensor's device");
    }
    if (out.device() == Device::cuda) return cuda::to_dense(tensor, out);
    cpu::fill_all(tensor.fill_value(), out);
    backend::write_entries(tensor, out.data());
  });
}

Array to_dense(const Tensor& tensor) {
  return as_operation("to_dense", [&] {
    if (tensor.device() == Device::cuda) return cuda::to_dense(tensor);
    const std::optional<std::int64_t> count = cell_count(tensor.shape());
    if (!count || *count > std::min(always_affordable, tuning.memory_limit) / 16) {
      require_memory(Natural::product(tensor.shape()) * itemsize(tensor.dtype()),
                     cat("a dense array of shape ", tensor.shape()),
                     "to_scipy() stays sparse, and so does a slice of the tensor");
    }
    const Buffer cells = cpu::filled_buffer(tensor.fill_value(), *count);
    backend::write_entries(tensor, cells.at(0));
    return cells.array();
  });
}

Tensor from_dense(ArrayView cells, const Shape& shape, const FromDenseOptions& options) {
  return as_operation("from_dense", [&] {
    const Layout source = dense_layout(shape, options.order);
    const Layout target(shape, options.format);
    check_cell_count(shape, cells.size());
    const Dtype dtype = options.dtype.value_or(cells.dtype());
    const Scalar fill = options.fill_value.to(dtype);
    if (cells.device() == Device::cuda) return cuda::from_dense(cells, source, target, fill);

    const bool in_place = cells.stride() == 1 && dtype == cells.dtype();
    Arrays arrays{.levels = std::vector<LevelArrays>(shape.size()),
                  .values = in_place ? borrow(cells) : cpu::cast_array(cells, dtype)};
    Tensor result = cpu::change_layout(TensorState::make(source, arrays, fill, cells.size()),
                                       plan_layout(source, target), target, {.fill = fill});
    if (result.storage().values().data() != cells.data()) return result;
    // No cell was dropped or moved, but the caller's memory is not ours to share.
    arrays = {levels_of(result), cpu::cast_array(cells, dtype)};
    return TensorState::make(target, std::move(arrays), fill, result.nnz());
  });
}

}  // namespace fibril
