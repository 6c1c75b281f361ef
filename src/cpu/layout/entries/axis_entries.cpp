#include "cpu/layout/entries/axis_entries.h"

#include "core/shape.h"

namespace fibril::cpu {
namespace {

Remap remap_to_axes(const Tensor& tensor, const Axes& first) {
  const Format format = listed_format(joined(first, other_axes(first, tensor.ndim())));
  return plan_remap(layout_of(tensor), {tensor.shape(), format}, Order::row_major);
}

Remap first_results(Remap remap, std::size_t count) {
  remap.results.resize(count);
  return remap;
}

}  // namespace

AxisEntries::AxisEntries(const Tensor& tensor) : AxisEntries(tensor, all_axes(tensor.ndim())) {}

AxisEntries::AxisEntries(const Tensor& tensor, const Axes& axes)
    : Entries(tensor.nnz(), tensor.dtype(), widths_for(items_at(tensor.shape(), axes))),
      extents_(items_at(tensor.shape(), axes)),
      stored_(StoredEntries::of(tensor)),
      to_all_axes_(remap_to_axes(tensor, axes)),
      to_columns_(first_results(to_all_axes_, axes.size())),
      remapped_(stored_, to_columns_) {}

bool AxisEntries::is_sorted_on(int columns) const {
  return size() <= 1 || plan_ordering(to_all_axes_).sorted >= columns;
}

void AxisEntries::sort_on(int columns) {
  if (is_sorted_on(columns)) return;
  Ordering ordering = plan_ordering(to_all_axes_);
  ordering.unsettled = std::min(ordering.unsettled, columns);
  // NOLINTNEXTLINE(modernize-make-unique): it would have to move the entries
  sorted_.reset(new SortedEntries(SortedEntries::sort(remapped_, {extents_, Format()}, ordering)));
  current_ = sorted_.get();
}

}  // namespace fibril::cpu
