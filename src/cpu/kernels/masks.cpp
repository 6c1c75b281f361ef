#include "cpu/kernels/masks.h"

#include <fibril/create.h>
#include <fibril/join.h>
#include <fibril/layout.h>

#include "core/shape.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/search.h"
#include "cpu/simd/values.h"

namespace fibril {
namespace {

Tensor holes_of(const Tensor& mask) { return asformat(mask, Format(), {.prune = true}); }

Array hole_positions(const Tensor& mask) {
  return cpu::ravel(holes_of(mask).coords(), mask.shape());
}

}  // namespace

std::vector<Array> stored_true_cells(const Tensor& mask, const Tensor& tensor, const Axes& axes) {
  const std::vector<Array> cells = items_at(tensor.coords(), axes);
  const Array are_true = cpu::values_at(mask, cpu::ArrayEntries(cells, tensor.nnz()));
  return nonzero(from_coords({cells.begin(), cells.end()}, are_true, mask.shape(),
                             {.duplicates = Duplicates::first}));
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
