// Checking and combining shapes and axes.
#pragma once

#include <fibril/shape.h>

#include <cstdint>
#include <span>

#include "core/natural.h"

namespace fibril {

void check_rank(std::int64_t rank);
void check_shape(const Shape& shape);

/// The index counted from the start of its axis. Throws OutOfRange if it lies outside.
std::int64_t wrap_index(std::int64_t index, std::int64_t extent, int axis);

/// The axis counted from the front.
int normalize_axis(int axis, int rank);

/// Like `normalize_axis`, for several axes. Throws if an axis repeats.
Axes normalize_axes(Axes axes, int rank);

Axes all_axes(int rank);

/// The axes of that rank that are not among `axes`, in order.
Axes other_axes(const Axes& axes, int rank);

/// The permutation that undoes this one.
Axes inverse(const Axes& permutation);

/// The items at these places, such as the extents of some axes.
template <class T>
std::vector<T> items_at(const std::vector<T>& items, const Axes& places) {
  std::vector<T> chosen;
  chosen.reserve(places.size());
  for (const int place : places) chosen.push_back(items[place]);
  return chosen;
}

/// For each element of `wanted`, the index of its first occurrence in `items`.
Axes places_of(const std::vector<int>& wanted, const std::vector<int>& items);

/// The shape with extents of 1 put in front, up to that rank.
Shape with_rank(Shape shape, int rank);

/// NumPy's broadcasting. Throws if the shapes do not agree.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The axes of `shape` along which something of shape `own` is repeated when it is broadcast.
Axes broadcast_axes(const Shape& shape, const Shape& own);

/// The row-major strides of a shape, whose number of cells must fit int64. An axis of extent 1 has
/// stride 0, so it broadcasts.
Shape strides_of(const Shape& shape);

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The number of cells, unless int64 cannot hold it.
std::optional<std::int64_t> cell_count(std::span<const std::int64_t> extents);

/// Converts a number of cells to an extent. Throws Overflow if it exceeds 2^63 - 1.
std::int64_t as_extent(const Natural& cells);

/// The extent of the axis that these extents merge into. Throws Overflow if it exceeds 2^63 - 1.
std::int64_t merged_extent(std::span<const std::int64_t> extents);

/// `shape` with its -1, if any, inferred. Throws unless it has as many cells as `source`.
Shape infer_shape(Shape shape, std::span<const std::int64_t> source);

}  // namespace fibril
