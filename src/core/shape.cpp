#include "core/shape.h"

#include <algorithm>

#include "core/errors.h"

namespace fibril {
namespace {

std::int64_t as_extent(const Natural& cells) {
  if (const auto extent = cells.to_int64()) return *extent;
  throw Overflow("an axis would be ", cells,
                 " long, past the limit of 2^63 - 1; spread the cells over more axes");
}

}  // namespace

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

int normalize_axis(int axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw InvalidArgument("axis ", axis, " is out of range for a tensor of rank ", rank);
  }
  return axis < 0 ? axis + rank : axis;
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
