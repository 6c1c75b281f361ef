#include "backend/cpu/compute/masks.h"

#include <fibril/create.h>
#include <fibril/join.h>
#include <fibril/layout.h>

#include <limits>

#include "backend/cpu/entries/lists.h"
#include "backend/cpu/entries/search.h"
#include "backend/cpu/simd/values.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"

namespace fibril {
namespace {

Tensor holes_of(const Tensor& mask) { return asformat(mask, Format(), {.prune = true}); }

Array hole_positions(const Tensor& mask) {
  return cpu::ravel(holes_of(mask).coords(), mask.shape());
}

}  // namespace

std::vector<Array> nonzero(const Tensor& tensor) {
  return as_operation("nonzero", [&]() -> std::vector<Array> {
    if (tensor.ndim() == 0) {
      throw InvalidArgument("a tensor of rank 0 has no coordinates; reshape it to (1,)");
    }
    const Tensor mask = refill(tensor, false);
    if (mask.ndim() == 1 && layout_of(mask).is_dense()) {
      return {cpu::where_true(mask.storage().values())};
    }
    std::vector<Array> cells = asformat(mask, Format(), {.prune = true}).coords();
    for (Array& axis : cells) axis = cpu::as_dtype(axis, Dtype::int64);
    return cells;
  });
}

bool is_too_full_to_list(const Tensor& mask) {
  return mask.fill_value().as<bool>() && !stores_every_cell(mask) && !is_small_result(mask.shape());
}

std::int64_t count_true(const Tensor& mask) {
  const Natural count = Natural::product(mask.shape()) - holes_of(mask).nnz();
  return count.to_int64().value_or(std::numeric_limits<std::int64_t>::max());
}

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
