#include "backend/cuda/columns.cuh"
#include "backend/cuda/entries.h"
#include "backend/cuda/primitives.h"

namespace fibril::cuda {
namespace {

/// Each entry's node below some dense levels.
class DenseNodes {
 public:
  /// `parents` is empty at the root.
  DenseNodes(const Entries& entries, const Layout& layout, Range levels, const Array& parents) {
    if (parents) axes_.push_back({parents, 0});
    for (std::int64_t l = levels.begin; l < levels.end; ++l) {
      axes_.push_back({entries.columns[l], layout.level_sizes()[l]});
    }
  }

  FIBRIL_KERNEL std::int64_t operator[](std::int64_t i) const {
    std::uint64_t node = 0;  // It wraps only in a tensor that is about to be refused as too large.
    for (int a = 0; a < axes_.size(); ++a) node = (node * axes_[a].size) + axes_[a].column[i];
    return static_cast<std::int64_t>(node);
  }

 private:
  struct Axis {
    Column column;
    std::int64_t size = 0;
  };

  Table<Axis> axes_;
};

Array descend_dense(const Entries& entries, const Layout& layout, Range levels,
                    const Array& parents) {
  if (!parents && levels.size() == 1) return entries.columns[levels.begin];
  const DenseNodes in(entries, layout, levels, parents);
  const Array nodes = allocate(Dtype::int64, entries.size());
  const Column out(nodes);
  for_each_index(entries.size(), [=] FIBRIL_KERNEL(std::int64_t i) { out.set(i, in[i]); });
  return nodes;
}

/// How many of `count` rising numbers are below the limit.
template <class Numbers>
FIBRIL_KERNEL std::int64_t count_below(const Numbers& numbers, std::int64_t count,
                                       std::int64_t limit) {
  std::int64_t below = 0;
  while (below < count) {
    const std::int64_t middle = below + ((count - below) / 2);
    if (numbers[middle] < limit) {
      below = middle + 1;
    } else {
      count = middle;
    }
  }
  return below;
}

/// Where each parent's nodes start, given the parent of each node, or none below the root.
Array find_positions(const Layout& layout, int level, const Natural& parent_count,
                     const Array& parents, std::int64_t node_count) {
  const LevelKind kind = layout.levels()[level].kind;
  const Array positions =
      allocate(layout.position_dtype(level, node_count), position_count(kind, parent_count));
  const bool is_loose = kind == LevelKind::loose_compressed;
  const bool at_root = !parents;
  const Column parent_of(parents);
  const Column out(positions);
  for_each_index(positions.size(), [=] FIBRIL_KERNEL(std::int64_t p) {
    const std::int64_t parent = is_loose ? (p + 1) / 2 : p;
    out.set(p, at_root ? parent * node_count : count_below(parent_of, node_count, parent));
  });
  return positions;
}

/// The number of heads up to each entry, less one.
Array number_nodes(const Array& is_head) {
  const Array nodes = convert_indices(is_head, index_dtype(is_head.size()));
  clear({nodes.dtype(), nodes.address(), std::min<std::int64_t>(nodes.size(), 1), 1, Device::cuda});
  running_sum(nodes);
  return nodes;
}

/// A value that lands in memory costs a read and a write of its whole line. So a block fills a tile
/// of cells, and places the values while the tile is still in cache. The slots must rise.
void place_by_tiles(const Array& values, const DenseNodes& slots, const Scalar& fill,
                    ArrayView cells) {
  const std::int64_t tile = ceil_div(tuning.dense_tile, itemsize(cells.dtype()));
  const std::int64_t cell_count = cells.size();
  const std::int64_t count = values.size();
  const Array starts = allocate(Dtype::int64, ceil_div(cell_count, tile) + 1);
  auto* start = address_as<std::int64_t>(starts);
  for_each_index(starts.size(), [=] FIBRIL_KERNEL(std::int64_t t) {
    start[t] = count_below(slots, count, t * tile);
  });
  const Bits in(values);
  const Bits out(cells);
  const Pattern empty = pattern_of(fill);
  for_each_task(starts.size() - 1, [=] FIBRIL_KERNEL(std::int64_t t) {
    const Range own{start[t], start[t + 1]};
    share({t * tile, std::min(cell_count, (t + 1) * tile)},
          [&](std::int64_t cell) { out.set(cell, empty); });
    wait_for_block();
    share(own, [&](std::int64_t i) { in.copy(i, out, slots[i]); });
  });
}

void place_values(const Array& values, const DenseNodes& slots, const Scalar& fill, Sorted sorted,
                  ArrayView cells) {
  // With fewer than one value to this many bytes, clearing the cells is nearly all of the work.
  constexpr std::int64_t sparsest = 1024;
  if (sorted == Sorted::fully && values.size() > cells.size() * itemsize(fill.dtype()) / sparsest) {
    return place_by_tiles(values, slots, fill, cells);
  }
  fill_all(fill, cells);
  const Bits in(values);
  const Bits out(cells);
  for_each_index(values.size(), [=] FIBRIL_KERNEL(std::int64_t i) { in.copy(i, out, slots[i]); });
}

}  // namespace

Arrays assemble_levels(const Entries& entries, const Layout& layout, const Scalar& fill,
                       Sorted sorted) {
  if (layout.is_structured()) {
    throw InvalidArgument("the GPU does not make structured levels; convert on the CPU");
  }
  const int depth = layout.level_count();
  const auto kind_of = [&](int level) { return layout.levels()[level].kind; };
  Arrays arrays{std::vector<LevelArrays>(depth), entries.values};
  Array nodes;  // Of each entry, in the level last passed.
  Natural node_count = 1;
  for (int level = 0, end = 0; level < depth; level = end) {
    const bool is_dense = kind_of(level) == LevelKind::dense;
    const LevelKind companion = is_dense ? LevelKind::dense : LevelKind::singleton;
    for (end = level + 1; end < depth && kind_of(end) == companion;) ++end;
    if (is_dense) {
      for (int l = level; l < end; ++l) node_count *= layout.level_sizes()[l];
      if (end < depth) {
        nodes = descend_dense(entries, layout, {level, end}, nodes);
      } else {
        arrays.values = allocate(fill.dtype(), node_count);
        place_values(entries.values, {entries, layout, {level, end}, nodes}, fill, sorted,
                     arrays.values);
      }
      continue;
    }
    // Above the last level, entries that agree so far share a node.
    const Array is_head = end < depth ? entries.flag_heads(end) : Array();
    const Array heads = is_head ? list_flags(is_head) : Array();
    const std::int64_t count = heads ? heads.size() : entries.size();
    arrays.levels[level].positions =
        find_positions(layout, level, node_count, nodes ? gather(nodes, heads) : nodes, count);
    for (int l = level; l < end; ++l) {
      arrays.levels[l].coordinates =
          convert_indices(gather(entries.columns[l], heads), layout.coordinate_dtype(l));
    }
    if (is_head) nodes = number_nodes(is_head);
    node_count = count;
  }
  return arrays;
}

void assemble_dense(const Entries& entries, const Layout& layout, const Scalar& fill, Sorted sorted,
                    ArrayView cells) {
  place_values(entries.values, {entries, layout, {0, layout.level_count()}, {}}, fill, sorted,
               cells);
}

}  // namespace fibril::cuda
