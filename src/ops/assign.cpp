// Replacing a region: its entries go, and the value's come. Neither lists the region's cells.
#include <fibril/create.h>
#include <fibril/join.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/apply.h"
#include "ops/fill.h"
#include "ops/key.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

/// Leaves only the last of the picks that name each cell, and returns which those are.
Array keep_last_repeats(Picks& picks, const Shape& source) {
  const Tensor last =
      from_coords({picks.arrays.begin(), picks.arrays.end()}, backend::iota(picks.count),
                  items_at(source, picks.axes), {.duplicates = Duplicates::last});
  picks.arrays = backend::pick(picks.arrays, last.data());
  picks.count = last.nnz();
  return last.data();
}

/// One value at nearly every cell becomes the fill. Nothing unless that is what is assigned.
std::optional<Tensor> assign_to_most(const Tensor& tensor, const Region& region,
                                     const Tensor& value) {
  if (region.picks.empty() || !region.picks[0].mask || !region.has_whole_windows() ||
      cell_count(value.shape()) != 1 || value.nnz() == 0) {
    return std::nullopt;
  }
  const Picks& picks = region.picks[0];
  Shape shape(tensor.ndim(), 1);
  for (const int axis : picks.axes) shape[axis] = tensor.shape()[axis];
  const Scalar number(value.dtype(), value.data().data());
  return choose(reshape(*picks.mask, shape), number, tensor, tensor.dtype());
}

}  // namespace

Tensor set(const Tensor& tensor, const Key& key, const Tensor& value) {
  const Layout target = kept_layout({&tensor, 1}, tensor.shape());
  Shape own = value.shape();
  while (own.size() > key.shape.size() && own[0] == 1) own.erase(own.begin());
  if (broadcast_shapes(own, key.shape) != key.shape) {
    throw InvalidArgument("shape ", value.shape(), " does not broadcast to ", key.shape);
  }
  if (cell_count(key.shape) == 0) return relayout(tensor, target);
  Tensor fresh = relayout_pruned_if(true, refill(value, tensor.fill_value()), {own, Format()});
  if (const auto whole = assign_to_most(tensor, key.region, fresh)) return relayout(*whole, target);

  Region region = key.region;
  fresh = reshape(broadcast_to(fresh, key.shape), items_at(key.split, key.order));
  fresh = relayout(transpose(fresh, inverse(key.order)), {region.shape(), Format()});
  for (Picks& picks : region.picks) {
    if (!picks.mask) fresh = take(fresh, keep_last_repeats(picks, tensor.shape()), picks.axes[0]);
  }
  const Tensor kept = backend::erase(tensor, region);
  if (fresh.nnz() == 0) return relayout(kept, target);
  return relayout(backend::overlay(kept, backend::place_in_region(fresh, region, layout_of(kept))),
                  target);
}

}  // namespace fibril
