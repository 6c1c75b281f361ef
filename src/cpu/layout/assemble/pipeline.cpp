#include "cpu/layout/assemble/pipeline.h"

#include <atomic>
#include <cstring>

#include "cpu/layout/assemble/assemble.h"
#include "cpu/layout/entries/canonical_copy.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/observed_order.h"
#include "cpu/layout/entries/remapped_entries.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/layout/sort/sorted_entries.h"

namespace fibril::cpu {
namespace {

Arrays run_plan(const Entries& source, const LayoutPlan& plan, const Layout& target,
                const Scalar& fill) {
  const RemappedEntries remapped(source, plan.remap);
  if (!plan.sorts) return assemble_levels(remapped, target, fill, plan.sorted());
  return assemble_levels(SortedEntries::sort(remapped, target, plan.ordering), target, fill,
                         Sorted::fully);
}

bool same_contents(const Array& a, const Array& b) {
  if (!a || !b || a.dtype() != b.dtype() || a.size() != b.size()) return false;
  if (a.data() == b.data()) return true;
  std::atomic<bool> same = true;
  for_each_part(a.size(), [&](Range part) {
    const std::size_t bytes = part.size() * itemsize(a.dtype());
    if (std::memcmp(address_of(a, part.begin), address_of(b, part.begin), bytes) != 0) same = false;
  });
  return same;
}

/// Replaces each built array that equals one of the source's by the source's array, so that the
/// tensors share one copy. The plan cannot foresee this, because it depends on the entries, as when
/// a CSR matrix with no empty row becomes DCSR.
void share_unchanged(std::span<LevelArrays> built, std::span<const LevelArrays> source) {
  for (LevelArrays& level : built) {
    for (const LevelArrays& old : source) {
      if (same_contents(level.positions, old.positions)) level.positions = old.positions;
      if (same_contents(level.coordinates, old.coordinates)) level.coordinates = old.coordinates;
    }
  }
}

ObservedOrder known_order(const Entries& entries) {
  return tuning.use_known_order ? observe_order(entries) : ObservedOrder{};
}

Arrays sort_and_assemble(const Entries& entries, ObservedOrder seen, const Layout& target,
                         const Scalar& fill, Duplicates duplicates) {
  const Ordering ordering{.sorted = seen.sorted_columns, .unsettled = target.level_count()};
  return assemble_levels(SortedEntries::sort(entries, target, ordering, duplicates), target, fill,
                         Sorted::fully);
}

/// A structured level drops fills, but only once duplicates are combined.
template <class Source>
Tensor build_structured(const Source& entries, const Layout& source, const Layout& target,
                        const Scalar& fill, Duplicates duplicates) {
  const Tensor lists = build(entries, source, target.as_lists(), fill, duplicates);
  return change_layout(lists, plan_layout(layout_of(lists), target), target);
}

}  // namespace

Tensor make_tensor(Layout layout, Arrays arrays, const Scalar& fill) {
  const std::int64_t nnz = layout.pads_outside()
                               ? StoredEntries::inside(layout, arrays.levels, arrays.values).size()
                               : arrays.values.size();
  return TensorState::make(std::move(layout), std::move(arrays), fill, nnz);
}

Tensor empty_tensor(Layout target, const Scalar& fill) {
  const Layout lists(target.shape(), Format());
  std::vector<Array> columns;
  for (const std::int64_t extent : lists.shape()) {
    columns.push_back(Buffer(index_dtype(extent), 0).array());
  }
  return build(ArrayEntries(columns, Buffer(fill.dtype(), 0).array()), lists, std::move(target),
               fill, Duplicates::first);
}

Tensor change_layout(const Tensor& source, const LayoutPlan& plan, Layout target, Filter filter) {
  const Scalar& fill = source.fill_value();
  if (target.is_structured()) filter.fill = fill;
  Arrays arrays = run_plan(StoredEntries::of(source, filter), plan, target, fill);
  if (!plan.sorts) share_unchanged(arrays.levels, levels_of(source));
  return make_tensor(std::move(target), std::move(arrays), fill);
}

Tensor build_sorted(const Entries& entries, const Layout& source, Layout target,
                    const Scalar& fill) {
  if (target.is_structured()) return build(entries, source, target, fill, Duplicates::first);
  Arrays arrays = run_plan(entries, plan_layout(source, target), target, fill);
  return make_tensor(std::move(target), std::move(arrays), fill);
}

Tensor build(const Entries& entries, const Layout& source, Layout target, const Scalar& fill,
             Duplicates duplicates) {
  if (target.is_structured()) return build_structured(entries, source, target, fill, duplicates);
  const Remap remap = plan_remap(source, target, Order::row_major);
  const RemappedEntries remapped(entries, remap);
  const ObservedOrder seen = known_order(remapped);
  Arrays arrays = seen.is_canonical ? assemble_levels(remapped, target, fill, Sorted::fully)
                                    : sort_and_assemble(remapped, seen, target, fill, duplicates);
  return make_tensor(std::move(target), std::move(arrays), fill);
}

Tensor build(const ListedEntries& entries, const Layout& source, Layout target, const Scalar& fill,
             Duplicates duplicates) {
  if (target.is_structured()) return build_structured(entries, source, target, fill, duplicates);
  const Remap remap = plan_remap(source, target, Order::row_major);
  const RemappedEntries remapped(entries, remap);
  // Assembly relies on the order, so it is given a checked copy of the caller's coordinates. A sort
  // makes its own copy, and checks the order that it assumes.
  const auto columns = tuning.use_known_order ? copy_if_canonical(remapped) : std::nullopt;
  Arrays arrays =
      columns ? assemble_levels(ArrayEntries(*columns, collect_values(entries)), target, fill,
                                Sorted::fully)
              : sort_and_assemble(remapped, known_order(remapped), target, fill, duplicates);
  return make_tensor(std::move(target), std::move(arrays), fill);
}

}  // namespace fibril::cpu
