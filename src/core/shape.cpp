#include "core/shape.h"

#include <algorithm>
#include <numeric>

#include "core/errors.h"

namespace fibril {
std::optional<std::int64_t> cell_count(std::span<const std::int64_t> extents) {
  std::int64_t cells = 1;
  bool overflows = false;
  for (const std::int64_t extent : extents) {
    if (extent == 0) return 0;
    overflows |= __builtin_mul_overflow(cells, extent, &cells);
  }
  return overflows ? std::nullopt : std::optional(cells);
}

std::int64_t as_extent(const Natural& cells) {
  if (const auto extent = cells.to_int64()) return *extent;
  throw Overflow("an axis would be ", cells,
                 " long, past the limit of 2^63 - 1; spread the cells over more axes");
}

void check_rank(std::int64_t rank) {
  if (rank < 0 || rank > max_rank) {
    throw InvalidArgument("the rank must be from 0 to ", max_rank, ", not ", rank);
  }
}

void check_shape(const Shape& shape) {
  check_rank(std::ssize(shape));
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; })) {
    throw InvalidArgument("shape ", shape, " has a negative extent");
  }
}

std::int64_t wrap_index(std::int64_t index, std::int64_t extent, int axis) {
  if (index < -extent || index >= extent) {
    throw OutOfRange("index ", index, " is out of range for axis ", axis, " of extent ", extent);
  }
  return index < 0 ? index + extent : index;
}

int normalize_axis(int axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw BadAxis("axis ", axis, " is out of range for a tensor of rank ", rank);
  }
  return axis < 0 ? axis + rank : axis;
}

Axes normalize_axes(Axes axes, int rank) {
  for (int& axis : axes) axis = normalize_axis(axis, rank);
  if (std::ssize(axes) + std::ssize(other_axes(axes, rank)) != rank) {
    throw InvalidArgument("axes ", axes, " name an axis twice");
  }
  return axes;
}

Axes all_axes(int rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes other_axes(const Axes& axes, int rank) {
  Axes others = all_axes(rank);
  for (const int axis : axes) std::erase(others, axis);
  return others;
}

Axes inverse(const Axes& permutation) {
  return places_of(all_axes(static_cast<int>(permutation.size())), permutation);
}

Axes places_of(const std::vector<int>& wanted, const std::vector<int>& items) {
  Axes places = wanted;
  for (int& place : places) {
    place = static_cast<int>(std::ranges::find(items, place) - items.begin());
  }
  return places;
}

Shape with_rank(Shape shape, int rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const int rank = static_cast<int>(std::max(a.size(), b.size()));
  Shape shape = with_rank(a, rank);
  for (int axis = 0; const std::int64_t extent : with_rank(b, rank)) {
    std::int64_t& shared = shape[axis++];
    if (shared == 1) shared = extent;
    if (extent != shared && extent != 1) {
      throw InvalidArgument("shapes ", a, " and ", b, " do not broadcast; counted from the end, ",
                            "their extents must be equal or 1");
    }
  }
  return shape;
}

Axes broadcast_axes(const Shape& shape, const Shape& own) {
  Axes axes = all_axes(static_cast<int>(shape.size()));
  const Shape ranked = with_rank(own, static_cast<int>(shape.size()));
  std::erase_if(axes, [&](int axis) { return ranked[axis] == shape[axis]; });
  return axes;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  std::int64_t cells = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; cells *= shape[axis]) {
    strides[axis] = shape[axis] == 1 ? 0 : cells;
  }
  return strides;
}

std::int64_t merged_extent(std::span<const std::int64_t> extents) {
  return as_extent(Natural::product(extents));
}

Shape infer_shape(Shape shape, std::span<const std::int64_t> source) {
  check_rank(std::ssize(shape));
  const auto unknowns = std::ranges::count(shape, -1);
  if (unknowns > 1 || std::ranges::any_of(shape, [](std::int64_t extent) { return extent < -1; })) {
    throw InvalidArgument("shape ", shape, " may have one -1, and no other negative extent");
  }
  Natural cells = Natural::product(source);
  if (unknowns == 0) {
    if (cells == Natural::product(shape)) return shape;
    throw InvalidArgument("shape ", shape, " has ", Natural::product(shape), " cells, but ", source,
                          " has ", cells, "; use -1 to have one extent inferred");
  }
  for (const std::int64_t extent : shape) {
    if (extent == 0 || (extent > 0 && cells.divide(extent) != 0)) {
      throw InvalidArgument("no single extent in place of -1 gives shape ", shape, " the ",
                            Natural::product(source), " cells of ", source);
    }
  }
  *std::ranges::find(shape, -1) = as_extent(cells);
  return shape;
}

}  // namespace fibril
