#include "cpu/kernels/softmax.h"

#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/outline.h"
#include "cpu/layout/entries/slots.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

/// The entries, fiber by fiber along some axis.
struct Lines {
  Array starts;
  /// Each entry's index in storage order. Absent if storage is already in this order.
  Array order;
};

Lines lines_along(const Tensor& pattern, int axis) {
  const Layout& layout = layout_of(pattern);
  const Axes others = layout.in_level_order(other_axes({axis}, layout.rank()));
  const int columns = static_cast<int>(others.size());
  if (leads_with(layout, others)) return {fibers::outline_of(pattern, columns).starts, {}};
  const Tensor numbered = cpu::numbered(pattern);
  cpu::AxisEntries sorted(numbered, others);
  sorted.sort_on(columns);
  return {cpu::list_fibers(sorted, columns).starts, cpu::collect_values(sorted)};
}

template <class Kernel>
void apply_along(const Tensor& pattern, int axis, const Array& values, void* out, Kernel kernel) {
  if (pattern.nnz() == 0) return;
  const Lines lines = lines_along(pattern, axis);
  const Array wide_starts = cpu::as_dtype(lines.starts, Dtype::int64);
  const auto starts = wide_starts.as<std::int64_t>();
  if (!lines.order) return kernel(starts, values, out);
  const Buffer results(values.dtype(), values.size());
  kernel(starts, cpu::pick(values, lines.order), results.at(0));
  for_each_part(results.size(), [&](Range part) {
    cpu::scatter(results.at(part.begin), elements<std::int64_t>(lines.order) + part.begin, out,
                 results.width(), part.size());
  });
}

}  // namespace

void softmax(const Tensor& pattern, int axis, const Array& values, MutableArrayView out) {
  if (is_on_gpu(pattern)) return cuda::softmax(pattern, axis, values, out);
  apply_along(pattern, axis, values, out.data(), cpu::softmax_of_runs);
}

void fiber_totals(const Tensor& pattern, int axis, const Array& values, MutableArrayView out) {
  if (is_on_gpu(pattern)) return cuda::fiber_totals(pattern, axis, values, out);
  apply_along(pattern, axis, values, out.data(), cpu::totals_of_runs);
}

}  // namespace fibril::backend
