// Conversion to and from dense arrays.
#include "cpu/kernels/dense.h"

#include "backend/backend.h"
#include "core/memory.h"
#include "core/shape.h"
#include "core/text.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/assemble.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cuda/backend.h"

namespace fibril::backend {
namespace {

/// Writes the entries into a row-major array. Cells that the tensor does not store are left alone.
void write_entries(const Tensor& tensor, void* cells) {
  if (!fibers::has_table(tensor)) {
    return cpu::assemble_dense(cpu::AxisEntries(tensor), dense_layout(tensor.shape()), cells);
  }
  fibers::write_cells(fibers::fibers_of(tensor), {layout_of(tensor), strides_of(tensor.shape())},
                      cells, *cell_count(tensor.shape()));
}

}  // namespace

void to_dense(const Tensor& tensor, MutableArrayView cells) {
  if (cells.device() == Device::cuda) return cuda::to_dense(tensor, cells);
  cpu::fill_all(tensor.fill_value(), cells);
  write_entries(tensor, cells.data());
}

Array to_dense(const Tensor& tensor) {
  if (tensor.device() == Device::cuda) return cuda::to_dense(tensor);
  const std::optional<std::int64_t> count = cell_count(tensor.shape());
  if (!count || *count > std::min(always_affordable, tuning.memory_limit) / 16) {
    require_memory(Natural::product(tensor.shape()) * itemsize(tensor.dtype()),
                   cat("a dense array of shape ", tensor.shape()),
                   "to_scipy() stays sparse, and so does a slice of the tensor");
  }
  const Buffer cells = filled_buffer(tensor.fill_value(), *count);
  write_entries(tensor, cells.at(0));
  return cells.array();
}

Array write_over(const Array& cells, const Tensor& tensor) {
  if (is_on_gpu(tensor)) {
    const Array flags = filled_beside(tensor, true, tensor.storage().values().size());
    const Tensor stored = TensorState::make(
        layout_of(tensor), {TensorState::of(tensor).levels(), flags}, false, tensor.nnz());
    return cuda::select(cuda::to_dense(stored), cuda::to_dense(tensor), cells, cells.dtype());
  }
  write_entries(tensor, writable(cells).data());
  return cells;
}

Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill) {
  if (cells.device() == Device::cuda) return cuda::from_dense(cells, source, target, fill);
  const Dtype dtype = fill.dtype();
  const bool in_place = cells.stride() == 1 && dtype == cells.dtype();
  Arrays arrays{.levels = std::vector<LevelArrays>(source.rank()),
                .values = in_place ? borrow(cells) : cast_array(cells, dtype)};
  Tensor result = change_layout(TensorState::make(source, arrays, fill, cells.size()), target,
                                Order::row_major, true);
  if (result.storage().values().data() != cells.data()) return result;
  // No cell was dropped or moved, but the caller's memory is not ours to share.
  arrays = {levels_of(result), cast_array(cells, dtype)};
  return TensorState::make(target, std::move(arrays), fill, result.nnz());
}

}  // namespace fibril::backend
