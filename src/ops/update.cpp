// Combining a region with a value. The value's repeats are folded first, and it is broadcast only
// by the element-wise function, so that scaling a few vast rows costs their entries.
#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/join.h>

#include <tuple>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/key.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

/// The value with the region's axes. It has a slice for each pick, and may broadcast elsewhere.
Tensor value_in_region(const Tensor& value, const Key& key) {
  Shape own = value.shape();
  while (own.size() > key.shape.size() && own[0] == 1) own.erase(own.begin());
  if (broadcast_shapes(own, key.shape) != key.shape) {
    throw InvalidArgument("shape ", value.shape(), " does not broadcast to ", key.shape);
  }
  own = with_rank(own, static_cast<int>(key.shape.size()));
  // Leaving aside those of extent 1, the result's axes are the split's, in the key's order.
  Shape split(key.split.size(), 1);
  for (std::size_t at = 0; const int axis : key.order) {
    if (key.split[axis] == 1) continue;
    while (key.shape[at] == 1) ++at;
    split[axis] = own[at++];
  }
  const Tensor ordered = transpose(reshape(value, items_at(split, key.order)), inverse(key.order));

  Shape shape = key.region.shape();
  for (std::size_t axis = 0, at = 0; axis < shape.size(); ++axis) {
    const bool is_listed = std::ranges::any_of(key.region.picks, [&](const Picks& picks) {
      return std::cmp_equal(picks.axes[0], axis) && !picks.mask;
    });
    const std::int64_t extent = std::exchange(shape[axis], 1);
    for (std::int64_t covered = 1; covered < extent; covered *= key.split[at++]) {
      if (is_listed) split[at] = key.split[at];
      shape[axis] *= split[at];
    }
  }
  return reshape(broadcast_to(ordered, split), shape);
}

/// Leaves one pick of each cell, and returns where among those each old pick is.
Array drop_repeats(Picks& picks, const Shape& source) {
  const Array numbers = backend::iota(picks.count);
  const Layout named(items_at(source, picks.axes), Format());
  const Tensor firsts = backend::from_columns(picks.arrays, numbers, named, std::int64_t{0});
  const Tensor distinct = with_values(firsts, backend::iota(firsts.nnz()));
  Array places = backend::values_at(distinct, picks.arrays, picks.count);
  picks.arrays = backend::pick(picks.arrays, firsts.data());
  picks.count = firsts.nnz();
  return places;
}

}  // namespace

Tensor update(const Tensor& tensor, const Key& key, Update how, const Tensor& value) {
  if (cell_count(key.shape) == 0) return set(tensor, key, value);
  Aggregate aggregate = Aggregate::sum;
  auto* combine = &add;
  if (how == Update::multiply) std::tie(aggregate, combine) = std::pair(Aggregate::prod, &multiply);
  if (how == Update::min) std::tie(aggregate, combine) = std::pair(Aggregate::min, &minimum);
  if (how == Update::max) std::tie(aggregate, combine) = std::pair(Aggregate::max, &maximum);

  Tensor operand = value_in_region(astype(value, tensor.dtype()), key);
  Key distinct = key;
  for (Picks& picks : distinct.region.picks) {
    if (picks.mask) continue;
    const Array places = drop_repeats(picks, tensor.shape());
    operand = reduce_by(operand, places, picks.axes[0], {aggregate});
  }
  distinct.split = distinct.shape = distinct.region.shape();
  distinct.order = all_axes(tensor.ndim());
  return set(tensor, distinct,
             combine(get(tensor, distinct, Format()), astype(operand, tensor.dtype())));
}

}  // namespace fibril
