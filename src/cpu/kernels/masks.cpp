#include "cpu/kernels/masks.h"

#include "core/shape.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/search.h"
#include "cpu/simd/values.h"

namespace fibril {
namespace {

/// The coordinates of the cells that differ from the mask's fill, in row-major order.
std::vector<Array> exceptions_of(const Tensor& mask) {
  const Layout lists(mask.shape(), Format());
  const LayoutPlan plan = plan_layout(layout_of(mask), lists);
  return cpu::change_layout(mask, plan, lists, {.fill = mask.fill_value()}).coords();
}

Array hole_positions(const Tensor& mask) { return cpu::ravel(exceptions_of(mask), mask.shape()); }

}  // namespace

std::vector<Array> stored_true_cells(const Tensor& mask, const Tensor& tensor, const Axes& axes) {
  const std::vector<Array> cells = items_at(tensor.coords(), axes);
  const Array are_true = cpu::values_at(mask, cpu::ArrayEntries(cells, tensor.nnz()));
  const Layout lists(mask.shape(), Format());
  std::vector<Array> true_cells = exceptions_of(
      cpu::build(cpu::ArrayEntries(cells, are_true), lists, lists, false, Duplicates::first));
  for (Array& axis : true_cells) axis = cpu::as_dtype(axis, Dtype::int64);
  return true_cells;
}

Array places_among_true(const Tensor& mask, const std::vector<Array>& cells) {
  return cpu::close_holes(cpu::ravel(cells, mask.shape()), hole_positions(mask));
}

std::vector<Array> true_cells_at(const Tensor& mask, const Array& places) {
  const Array positions =
      cpu::open_holes(cpu::as_dtype(places, Dtype::int64), hole_positions(mask));
  return cpu::unravel(positions, mask.shape());
}

}  // namespace fibril
