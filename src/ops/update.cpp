// Combining a region with a value. Slices of the value that go to the same cells are folded first.
// The value is broadcast only by the element-wise function, so the cost of scaling a few very long
// rows follows their entries.
#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/reduce.h>

#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/key.h"
#include "ops/move.h"

namespace fibril {
namespace {

/// Keeps one pick of each cell. Returns, for each old pick, the index of the kept pick of its cell.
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

/// Along one axis of a value, the slice of the region that each of its slices goes to.
struct Destinations {
  int axis;
  Array places;
};

Aggregate aggregate_for(Update how) {
  constexpr std::array aggregates{Aggregate::sum, Aggregate::prod, Aggregate::min, Aggregate::max};
  return aggregates[static_cast<int>(how)];
}

Tensor combine(Update how, const Tensor& a, const Tensor& b) {
  constexpr std::array functions{&add, &multiply, &minimum, &maximum};
  return functions[static_cast<int>(how)](a, b, {});
}

Tensor fold_repeats(Tensor value, Aggregate how, const std::vector<Destinations>& lists,
                    const Shape& region) {
  for (const auto& [axis, places] : lists)
    value = reduce_by(value, places, axis, {how, region[axis]});
  return value;
}

/// True where a value is not finite. For a product, also true where its magnitude is below `least`.
Tensor is_out_of_range(const Tensor& values, Update how, double least) {
  const Tensor sizes = abs(values);
  const Tensor is_finite = less(sizes, std::numeric_limits<double>::infinity());
  const Tensor is_inside =
      how == Update::add ? is_finite : minimum(is_finite, greater_equal(sizes, least));
  return equal(is_inside, false);
}

/// Whether some total has overflowed or underflowed, although none of its terms forces that.
bool has_lost_range(const Tensor& totals, const Tensor& value, Update how,
                    const std::vector<Destinations>& lists) {
  using Limits = std::numeric_limits<double>;
  if (!is_inexact(value.dtype()) || how == Update::min || how == Update::max) return false;
  const Tensor suspects = is_out_of_range(totals, how, Limits::min());
  if (!at(any(suspects), {}).as<bool>()) return false;
  const Tensor causes = is_out_of_range(value, how, Limits::denorm_min());
  const Tensor excused = fold_repeats(causes, Aggregate::sum, lists, totals.shape());
  return at(any(greater(suspects, excused)), {}).as<bool>();
}

/// Combines each of the region's cells with all the values that go to it. A cell may bring a total
/// of those values back into range, as a zero does for any product. So if a total overflows or
/// underflows, the values are applied half at a time.
Tensor combine_repeats(const Tensor& cells, const Tensor& value, Update how,
                       std::vector<Destinations> lists) {
  const Tensor totals = fold_repeats(value, aggregate_for(how), lists, cells.shape());
  const auto size = [](const Destinations& list) { return list.places.size(); };
  const auto longest = std::ranges::max_element(lists, {}, size);
  if (lists.empty() || size(*longest) == 1 || !has_lost_range(totals, value, how, lists)) {
    return combine(how, cells, astype(totals, cells.dtype()));
  }
  const Array places = longest->places;
  const std::int64_t middle = places.size() / 2;
  Tensor result = cells;
  for (const Range half : {Range{0, middle}, Range{middle, places.size()}}) {
    Interruption::poll();
    longest->places = part_of(places, half.begin, half.size());
    result = combine_repeats(result, slice_along(value, longest->axis, {half.begin, half.end}), how,
                             lists);
  }
  return result;
}

}  // namespace

Tensor update(const Tensor& tensor, const Key& key, Update how, const Tensor& value) {
  if (cell_count(key.shape) == 0) return set(tensor, key, value);
  Key distinct = key;
  std::vector<Destinations> lists;
  for (Picks& picks : distinct.region.picks) {
    if (!picks.mask) lists.push_back({picks.axes[0], drop_repeats(picks, tensor.shape())});
  }
  distinct.split = distinct.shape = distinct.region.shape();
  distinct.order = all_axes(tensor.ndim());
  // Floats are rounded once, at the end. Integers wrap alike at any width.
  const Dtype dtype = is_inexact(tensor.dtype()) ? wide_dtype(tensor.dtype()) : tensor.dtype();
  const Tensor cells = astype(get(tensor, distinct, Format()), dtype);
  return set(tensor, distinct,
             combine_repeats(cells, value_in_region(astype(value, dtype), key), how, lists));
}

}  // namespace fibril
