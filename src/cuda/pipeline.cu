// Read, remap, order, assemble: the CPU's plan, carried out on the GPU.
#include "core/buffer.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {

Entries stored_entries(const Tensor& tensor, bool prune) {
  return stored_entries(layout_of(tensor), TensorState::of(tensor).levels(),
                        tensor.storage().values(), prune ? &tensor.fill_value() : nullptr);
}

Entries entries_by_axis(const Tensor& tensor) {
  return remapped(stored_entries(tensor),
                  plan_remap(layout_of(tensor), {tensor.shape(), Format()}, Order::row_major));
}

Tensor run_plan(Entries entries, const LayoutPlan& plan, const Layout& target, const Scalar& fill) {
  entries = remapped(entries, plan.remap);
  if (plan.sorts) entries = sorted(entries, target, plan.ordering.unsettled);
  return make_tensor(entries, target, fill, plan.sorted());
}

Tensor from_unsorted(const Entries& given, const Shape& shape, const Layout& target,
                     const Scalar& fill, std::optional<Duplicates> rule) {
  Entries entries = remapped(given, plan_remap({shape, Format()}, target, Order::row_major));
  const Findings findings(Disorder::findings(entries.columns.size()));
  Disorder::look_for(entries, findings[0]);
  const Disorder disorder(findings.read());
  entries = sorted(entries, target, disorder.unsettled);
  if (rule && disorder.may_repeat) entries = without_duplicates(entries, target, *rule);
  return make_tensor(entries, target, fill);
}

Tensor change_layout(const Tensor& source, const LayoutPlan& plan, const Layout& target,
                     bool prune) {
  const Call call(source);
  return run_plan(stored_entries(source, prune), plan, target, source.fill_value());
}

Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill) {
  const Call call(cells);
  const std::vector<LevelArrays> levels(source.level_count());
  Entries entries = stored_entries(source, levels, as_contiguous(cells, fill.dtype()), &fill);
  // If no cell was dropped, the values may still be the caller's memory, which must be copied.
  if (entries.values.address() == cells.address()) entries.values = cast_array(cells, fill.dtype());
  return run_plan(entries, plan_layout(source, target), target, fill);
}

void to_dense(const Tensor& tensor, MutableArrayView out) {
  const Call call(tensor, out);
  const Layout dense(tensor.shape(), "dense");
  const Array& values = tensor.storage().values();
  if (tensor.format() == dense.format() && values.size() == out.size()) {
    return copy_bytes(out.address(), values.address(), values.nbytes());
  }
  const LayoutPlan plan = plan_layout(layout_of(tensor), dense);
  assemble_dense(remapped(stored_entries(tensor), plan.remap), dense, tensor.fill_value(),
                 plan.sorted(), read_only(out));
}

Array to_dense(const Tensor& tensor) {
  const Call call(tensor);
  const Array cells = allocate(tensor.dtype(), Natural::product(tensor.shape()));
  cuda::to_dense(tensor, writable(cells));
  return cells;
}

std::vector<Array> coords(const Tensor& tensor) {
  const Call call(tensor);
  std::vector<Array> columns = entries_by_axis(tensor).columns;
  for (std::size_t axis = 0; axis < columns.size(); ++axis) {
    // As on the CPU, only a level's own array keeps a pinned width.
    const auto is_own = [&](const LevelArrays& level) {
      return level.coordinates.address() == columns[axis].address();
    };
    if (std::ranges::any_of(TensorState::of(tensor).levels(), is_own)) continue;
    columns[axis] = convert_indices(columns[axis], index_dtype(tensor.shape()[axis]));
  }
  return columns;
}

Array data(const Tensor& tensor) {
  if (!layout_of(tensor).pads_outside()) return tensor.storage().values();
  const Call call(tensor);
  return stored_entries(tensor).values;
}

Array spread_over_slots(const Tensor& tensor, const Array& values, const Scalar& fill) {
  const Call call(tensor, values);
  const Array slots = allocate(fill.dtype(), tensor.storage().values().size());
  fill_all(fill, slots);
  const Entries numbered =
      stored_entries(layout_of(tensor), TensorState::of(tensor).levels(), counting(slots.size()));
  scatter(values, numbered.values, slots);
  return slots;
}

}  // namespace fibril::cuda
