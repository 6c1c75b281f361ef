#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "cuda/primitives.h"

namespace fibril::cuda {
namespace {

struct Axis {
  Column column;
  std::int64_t size;
};

/// Each entry's node below some dense levels. `parents` is empty at the root.
Array descend_dense(const Entries& entries, const Layout& layout, Range levels,
                    const Array& parents) {
  if (!parents && levels.size() == 1) return entries.columns[levels.begin];
  std::vector<Axis> rows;
  if (parents) rows.push_back({parents, 0});
  for (std::int64_t l = levels.begin; l < levels.end; ++l) {
    rows.push_back({entries.columns[l], layout.level_sizes()[l]});
  }
  const Table<Axis> table(rows);
  const Array nodes = allocate(Dtype::int64, entries.size());
  const Axis* axes = table.rows();
  const int count = static_cast<int>(rows.size());
  const Column out(nodes);
  for_each_index(entries.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    std::uint64_t node = 0;  // It wraps only in a tensor that is about to be refused as too large.
    for (int a = 0; a < count; ++a) node = (node * axes[a].size) + axes[a].column[i];
    out.set(i, node);
  });
  return nodes;
}

/// Where each parent's nodes start, given the parent of each node, or none below the root.
Array find_positions(const Layout& layout, int level, Natural parent_count, const Array& parents,
                     std::int64_t node_count) {
  const bool loose = layout.levels()[level].kind == LevelKind::loose_compressed;
  const Array positions = allocate(layout.position_dtype(level, node_count),
                                   loose ? parent_count* 2 : parent_count += 1);
  const bool at_root = !parents;
  const Column parent_of(parents);
  const Column out(positions);
  for_each_index(positions.size(), [=] FIBRIL_KERNEL(std::int64_t p) {
    const std::int64_t parent = loose ? (p + 1) / 2 : p;
    std::int64_t first = 0;
    for (std::int64_t end = node_count; first < end;) {
      const std::int64_t middle = first + ((end - first) / 2);
      if ((at_root ? 0 : parent_of[middle]) < parent) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    out.set(p, first);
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

void scatter_values(const Array& values, const Array& slots, const Scalar& fill, ArrayView cells) {
  fill_all(fill, cells);
  const Bits in(values);
  const Bits out(cells);
  const Column slot(slots);
  for_each_index(values.size(), [=] FIBRIL_KERNEL(std::int64_t i) { in.copy(i, out, slot[i]); });
}

}  // namespace

Arrays assemble_levels(const Entries& entries, const Layout& layout, const Scalar& fill) {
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
    end = level + 1;
    while (end < depth && kind_of(end) == (is_dense ? LevelKind::dense : LevelKind::singleton))
      ++end;
    if (is_dense) {
      for (int l = level; l < end; ++l) node_count *= layout.level_sizes()[l];
      nodes = descend_dense(entries, layout, {level, end}, nodes);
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
  if (layout.sparse_depth() < depth) {
    arrays.values = allocate(fill.dtype(), node_count);
    scatter_values(entries.values, nodes, fill, arrays.values);
  }
  return arrays;
}

void assemble_dense(const Entries& entries, const Layout& layout, const Scalar& fill,
                    ArrayView cells) {
  scatter_values(entries.values, descend_dense(entries, layout, {0, layout.level_count()}, {}),
                 fill, cells);
}

}  // namespace fibril::cuda
