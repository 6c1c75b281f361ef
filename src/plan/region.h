// The cells that an index picks, axis by axis.
#pragma once

#include <fibril/indexing.h>

#include <optional>
#include <vector>

#include "core/parallel.h"

namespace fibril {

/// The coordinates first, first + step, and so on: `count` of them. The step is positive.
struct Window {
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;

  Range hull() const { return {first, count == 0 ? first : first + ((count - 1) * step) + 1}; }
};

/// The part of a shape that lies within `limit`.
std::vector<Window> crop(const Shape& shape, const Shape& limit);

/// Sends a coordinate c to (c floordiv divisor) * scale + offset, which must lie below `extent`.
struct Affine {
  std::int64_t divisor = 1;
  std::int64_t scale = 1;
  std::int64_t offset = 0;
  std::int64_t extent = 0;
};

/// A list of cells on some axes. It becomes one axis of the selection, in the place of the first of
/// `axes`.
struct Picks {
  Axes axes;
  std::int64_t count = 0;
  std::vector<Array> arrays{};  ///< One int64 array for each axis. No index is negative.
  /// A mask whose fill is true. It replaces index arrays that would be too long.
  std::optional<Tensor> mask{};
};

/// The product of a window on each axis and of any lists of picks. It starts as the whole shape.
struct Region {
  explicit Region(const Shape& source);

  /// Both functions check the index against the axis.
  void slice(int axis, const Slice& slice);
  void fix(int axis, std::int64_t index);

  /// The shape of the selection. It has the source's rank, with an extent of 1 for each dropped
  /// axis.
  Shape shape() const;
  /// The shape that the windows select, ignoring the picks.
  Shape window_shape() const;
  bool has_whole_windows() const;

  /// An axis's map from the source's coordinates to those within its window, and back.
  Affine inward(int axis) const;
  Affine outward(int axis) const;

  Shape source_shape;
  /// One window for each axis. A picked axis has a window over its whole extent.
  std::vector<Window> windows;
  std::uint64_t backwards = 0;  ///< A bit for each axis that is reversed.
  std::vector<Picks> picks;

  bool runs_backwards(int axis) const { return (backwards >> axis) % 2 == 1; }
};

}  // namespace fibril
