// Read, remap, order, assemble: the CPU's plan, carried out on the GPU.
#include "backend/cuda/columns.cuh"
#include "backend/cuda/entries.h"
#include "core/buffer.h"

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

Tensor make_tensor(const Entries& entries, const Layout& layout, const Scalar& fill,
                   Sorted sorted) {
  Arrays arrays = assemble_levels(entries, layout, fill, sorted);
  const std::int64_t nnz = layout.pads_outside()
                               ? stored_entries(layout, arrays.levels, arrays.values).size()
                               : arrays.values.size();
  return TensorState::make(layout, std::move(arrays), fill, nnz);
}

Tensor run_plan(Entries entries, const LayoutPlan& plan, const Layout& target, const Scalar& fill) {
  entries = remapped(entries, plan.remap);
  if (plan.sorts) entries = sorted(entries, target, plan.ordering.unsettled);
  return make_tensor(entries, target, fill, plan.sorted());
}

/// Copies whatever no stage has had to rewrite, since the caller's memory is not ours to share.
void stop_borrowing(Entries& entries, std::span<const ArrayView> coords, ArrayView values) {
  if (entries.values.address() == values.address()) {
    entries.values = cast_array(entries.values, entries.values.dtype());
  }
  for (Array& column : entries.columns) {
    if (std::ranges::count(coords, column.address(), &ArrayView::address) > 0) {
      column = cast_array(column, column.dtype());
    }
  }
}

}  // namespace

Array copy_to(Device device, const Array& array) {
  return to_completion([&] {
    if (device == Device::cuda) {
      Array copy = allocate(array.dtype(), array.size());
      copy_bytes(address_as<void>(copy), array.data(), array.nbytes());
      return copy;
    }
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
    entries = sorted(entries, target, entries.unsettled_columns());
    entries = without_duplicates(entries, target, duplicates);
    stop_borrowing(entries, coords, values);
    return make_tensor(entries, target, fill, Sorted::fully);
  });
}

Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill) {
  return to_completion([&] {
    // Selecting the entries copies them, so the caller's cells can be read where they lie.
    const Array values = as_contiguous(cells, fill.dtype());
    const std::vector<LevelArrays> levels(source.level_count());
    return run_plan(stored_entries(source, levels, values, &fill), plan_layout(source, target),
                    target, fill);
  });
}

void to_dense(const Tensor& tensor, MutableArrayView out) {
  to_completion([&] {
    const ArrayView cells(out.dtype(), out.address(), out.size(), 1, Device::cuda);
    const Layout dense(tensor.shape(), "dense");
    const LayoutPlan plan = plan_layout(layout_of(tensor), dense);
    assemble_dense(remapped(entries_of(tensor), plan.remap), dense, tensor.fill_value(),
                   plan.sorted(), cells);
    return cells;
  });
}

Array to_dense(const Tensor& tensor) {
  require_device();
  const Array cells = allocate(tensor.dtype(), Natural::product(tensor.shape()));
  cuda::to_dense(tensor, {cells.dtype(), address_as<void>(cells), cells.size(), Device::cuda});
  return cells;
}

std::vector<Array> coords(const Tensor& tensor) {
  const Remap to_axes = plan_remap(layout_of(tensor), {tensor.shape(), Format()}, Order::row_major);
  return to_completion([&] { return remapped(entries_of(tensor), to_axes).columns; });
}

Array data(const Tensor& tensor) {
  if (!layout_of(tensor).pads_outside()) return tensor.storage().values();
  return to_completion([&] { return entries_of(tensor).values; });
}

}  // namespace fibril::cuda
