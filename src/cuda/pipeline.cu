// Read, remap, order, assemble: the CPU's plan, carried out on the GPU.
#include "core/buffer.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {
namespace {

/// Nothing may still be reading the caller's arrays once it returns, or throws.
template <class Body>
auto to_completion(Body body) {
  require_device();
  try {
    auto result = body();
    finish();
    return result;
  } catch (...) {
    finish();
    throw;
  }
}

Entries entries_of(const Tensor& tensor, bool prune = false) {
  return stored_entries(layout_of(tensor), TensorState::of(tensor).levels(),
                        tensor.storage().values(), prune ? &tensor.fill_value() : nullptr);
}

Entries entries_by_axis(const Tensor& tensor) {
  const Layout by_axis(tensor.shape(), Format());
  return remapped(entries_of(tensor), plan_remap(layout_of(tensor), by_axis, Order::row_major));
}

Tensor make_tensor(const Entries& entries, const Layout& layout, const Scalar& fill) {
  Arrays arrays = assemble_levels(entries, layout, fill);
  const std::int64_t nnz = layout.pads_outside()
                               ? stored_entries(layout, arrays.levels, arrays.values).size()
                               : arrays.values.size();
  return TensorState::make(layout, std::move(arrays), fill, nnz);
}

Tensor run_plan(Entries entries, const LayoutPlan& plan, const Layout& target, const Scalar& fill) {
  entries = remapped(entries, plan.remap);
  if (plan.sorts) entries = sorted(entries, target, plan.ordering.unsettled);
  return make_tensor(entries, target, fill);
}

}  // namespace

Array copy_to(Device device, const Array& array) {
  return to_completion([&] {
    if (device == Device::cuda) return upload(array);
    const Buffer copy(array.dtype(), array.size());
    copy_bytes(copy.at(0), array.address(), array.nbytes());
    return copy.array();
  });
}

Tensor change_layout(const Tensor& source, const LayoutPlan& plan, const Layout& target,
                     bool prune) {
  return to_completion(
      [&] { return run_plan(entries_of(source, prune), plan, target, source.fill_value()); });
}

Tensor build(std::span<const ArrayView> coords, ArrayView values, const Layout& target,
             const Scalar& fill, Duplicates duplicates) {
  return to_completion([&] {
    Entries entries = listed_entries(coords, values, target.shape(), fill.dtype());
    entries = remapped(entries, plan_remap({target.shape(), Format()}, target, Order::row_major));
    entries = sorted(entries, target, target.level_count());
    entries = without_duplicates(entries, target, duplicates);
    return make_tensor(entries, target, fill);
  });
}

Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill) {
  return to_completion([&] {
    // Selecting the entries copies them, so the caller's cells can be read where they lie.
    const bool in_place = cells.stride() == 1 && cells.dtype() == fill.dtype();
    const Array values = in_place ? borrow(cells) : cast_array(cells, fill.dtype());
    const std::vector<LevelArrays> levels(source.level_count());
    return run_plan(stored_entries(source, levels, values, &fill), plan_layout(source, target),
                    target, fill);
  });
}

void to_dense(const Tensor& tensor, MutableArrayView out) {
  to_completion([&] {
    const ArrayView cells(out.dtype(), out.address(), out.size(), 1, Device::cuda);
    assemble_dense(entries_by_axis(tensor), {tensor.shape(), "dense"}, tensor.fill_value(), cells);
    return cells;
  });
}

Array to_dense(const Tensor& tensor) {
  require_device();
  const Array cells = allocate(tensor.dtype(), Natural::product(tensor.shape()));
  cuda::to_dense(tensor, {cells.dtype(), elements<void>(cells), cells.size(), Device::cuda});
  return cells;
}

std::vector<Array> coords(const Tensor& tensor) {
  return to_completion([&] { return entries_by_axis(tensor).columns; });
}

Array data(const Tensor& tensor) {
  if (!layout_of(tensor).pads_outside()) return tensor.storage().values();
  return to_completion([&] { return entries_of(tensor).values; });
}

}  // namespace fibril::cuda
