#include "cuda/entries.h"
#include "cuda/search.cuh"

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

/// The node of each entry: the number of heads up to and including the entry, minus one.
Array number_nodes(const Array& is_head) {
  const Array nodes = convert_indices(is_head, index_dtype(is_head.size()));
  clear({nodes.dtype(), nodes.address(), std::min<std::int64_t>(nodes.size(), 1), 1, Device::cuda});
  running_sum(nodes);
  return nodes;
}

/// Writes the fill and the values to dense cells. A scattered write to memory costs a read and a
/// write of a whole cache line, so each thread block fills a tile of cells, and places the values
/// while the tile is still in cache. The slots must ascend.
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

/// The level that follows a run of dense levels, or a sparse level and its singletons.
int end_of_stage(const Layout& layout, int level) {
  const std::vector<Level>& levels = layout.levels();
  const bool is_dense = levels[level].kind == LevelKind::dense;
  const LevelKind companion = is_dense ? LevelKind::dense : LevelKind::singleton;
  while (++level < layout.level_count() && levels[level].kind == companion) {
  }
  return level;
}

/// The entries that start a new node. Above the last level, entries that agree on all levels so far
/// share a node.
struct Heads {
  Array flags;
  std::optional<Marks> marks;
  std::int64_t count = 0;
};

/// The heads of each sparse stage but the last, indexed by the stage's first level. All are counted
/// in one round trip.
std::vector<Heads> find_heads(const Entries& entries, const Layout& layout) {
  const int depth = layout.level_count();
  std::vector<Heads> all(depth);
  std::optional<Findings> findings;
  for (int level = 0, end = 0; level < depth; level = end) {
    end = end_of_stage(layout, level);
    if (end == depth || layout.levels()[level].kind == LevelKind::dense) continue;
    if (!findings) findings.emplace(depth);
    all[level].flags = entries.flag_heads(end);
    all[level].marks.emplace(all[level].flags).report((*findings)[level]);
  }
  if (!findings) return all;
  for (int level = 0; const std::int64_t count : findings->read()) all[level++].count = count;
  return all;
}

Arrays assemble_levels(const Entries& entries, const Layout& layout, const Scalar& fill,
                       Sorted sorted) {
  const int depth = layout.level_count();
  const std::vector<Heads> heads_by_level = find_heads(entries, layout);
  Arrays arrays{std::vector<LevelArrays>(depth), entries.values};
  Array nodes;  // Each entry's node in the level most recently built.
  Natural node_count = 1;
  for (int level = 0, end = 0; level < depth; level = end) {
    end = end_of_stage(layout, level);
    if (layout.levels()[level].kind == LevelKind::dense) {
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
    const auto& [is_head, marks, head_count] = heads_by_level[level];
    const Array heads = marks ? marks->list(head_count) : Array();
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

}  // namespace

Tensor make_tensor(const Entries& entries, const Layout& layout, const Scalar& fill,
                   Sorted sorted) {
  if (layout.is_structured()) {
    throw InvalidArgument("the GPU does not make structured levels; convert on the CPU");
  }
  Arrays arrays = assemble_levels(entries, layout, fill, sorted);
  const std::int64_t nnz = layout.pads_outside()
                               ? stored_entries(layout, arrays.levels, arrays.values).size()
                               : arrays.values.size();
  return TensorState::make(layout, std::move(arrays), fill, nnz);
}

void assemble_dense(const Entries& entries, const Layout& layout, const Scalar& fill, Sorted sorted,
                    ArrayView cells) {
  place_values(entries.values, {entries, layout, {0, layout.level_count()}, {}}, fill, sorted,
               cells);
}

}  // namespace fibril::cuda
