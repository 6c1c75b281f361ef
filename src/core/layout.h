// A shape in a format: everything about a tensor's structure that is known without its entries.
#pragma once

#include <fibril/dtype.h>
#include <fibril/format.h>
#include <fibril/shape.h>

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/natural.h"

namespace fibril {

constexpr bool has_coordinates(LevelKind kind) { return kind != LevelKind::dense; }

constexpr bool has_positions(LevelKind kind) {
  return kind == LevelKind::compressed || kind == LevelKind::loose_compressed;
}

/// How far apart the positions of neighbouring parents lie. A loose level stores a start and an end
/// for each parent.
constexpr int position_stride(LevelKind kind) {
  return kind == LevelKind::loose_compressed ? 2 : 1;
}

inline Natural position_count(LevelKind kind, Natural parents) {
  return kind == LevelKind::loose_compressed ? parents * 2 : parents += 1;
}

/// The inverse of `position_count`.
constexpr std::int64_t parent_count(LevelKind kind, std::int64_t positions) {
  return kind == LevelKind::loose_compressed ? positions / 2 : positions - 1;
}

/// Whether a level stores slots that no entry asked for.
constexpr bool is_padded(LevelKind kind) {
  return kind == LevelKind::dense || kind == LevelKind::structured;
}

/// The dtype of indices into something of this size, where no width is pinned.
constexpr Dtype index_dtype(std::int64_t size) {
  return size <= std::numeric_limits<std::int32_t>::max() ? Dtype::int32 : Dtype::int64;
}

/// The dtype that storage uses for indices of this many bytes.
Dtype index_dtype_of_width(int bytes);

/// The format with its axes renumbered, so that axis `a` becomes `new_axis[a]`.
Format relabel(const Format& format, std::span<const int> new_axis);

/// The format with its axes in reverse, which turns row-major into column-major.
Format reverse_axes(const Format& format);

/// A format that stores the axes in this order. Its first `dense_top` and last `dense_bottom`
/// levels are dense, and the levels between are stored as in COO.
Format listed_format(const Axes& axes, int dense_top = 0, int dense_bottom = 0);

class Layout {
 public:
  /// Checks the shape, and that the format is for its rank.
  Layout(Shape shape, const Format& format);

  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  const Format& format() const { return format_; }

  const std::vector<Level>& levels() const { return format_.levels(); }
  int level_count() const { return static_cast<int>(level_sizes().size()); }
  const Shape& level_sizes() const { return level_sizes_.empty() ? shape_ : level_sizes_; }

  /// The level that holds that part of an axis, or -1.
  int level_of(int axis, AxisPart part) const;

  /// The number of levels down to the last that is not dense.
  int sparse_depth() const;

  bool is_structured() const;

  /// The bits of each of the level's coordinates if several share a byte, and else zero.
  int packed_bits(int level) const {
    const int bits = format_.widths().coordinates;
    return bits < 8 && levels()[level].kind == LevelKind::structured ? bits : 0;
  }

  bool is_blocked() const { return level_count() > rank(); }

  /// Whether the values are a plain dense array, with its axes in any order.
  bool is_dense() const { return sparse_depth() == 0 && !is_blocked(); }

  /// These axes, in the order of their first levels.
  Axes in_level_order(const Axes& axes) const;

  /// Whether the levels of `other` hold the same parts of the same axes, so that entries sort
  /// alike.
  bool orders_like(const Layout& other) const;

  /// The same order of levels, stored as in COO.
  Layout as_lists() const;

  bool ends_inside_block(int axis) const;

  /// Whether an axis ends inside a block whose padding is stored.
  bool pads_outside(int axis) const;
  bool pads_outside() const;

  /// The coordinates by axis of the cell that has these coordinates by level.
  std::vector<std::int64_t> cell_at(std::span<const std::int64_t> by_level) const;

  /// Both functions throw Overflow if a pinned width is too narrow.
  Dtype coordinate_dtype(int level) const;
  Dtype position_dtype(int level, std::int64_t count) const;

 private:
  Shape shape_;
  Format format_;
  Shape level_sizes_;  // Empty if the levels are the axes in order, which saves an allocation.
};

Layout dense_layout(const Shape& shape, Order order = Order::row_major);

}  // namespace fibril
