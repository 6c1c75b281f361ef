#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "cuda/primitives.h"
#include "plan/arithmetic.h"

namespace fibril::cuda {
namespace {

/// For a level that gives each parent `size` children. Returns each node's rank among its siblings,
/// and replaces the nodes by their parents.
Array divide(Array& nodes, std::int64_t count, std::int64_t size, Dtype node_dtype) {
  const Array ranks = allocate(index_dtype(size), count);
  const Array parents = allocate(node_dtype, count);
  const Column in(nodes);
  const Column rank(ranks);
  const Column parent(parents);
  const Divisor<std::uint64_t> by_size(std::max<std::int64_t>(size, 1));
  for_each_batch(count, [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices node = in[at];
    const auto quotient = each([&](int k) { return by_size.quotient(node[k]); });
    rank.set(at, each([&](int k) { return node[k] - (quotient[k] * size); }));
    parent.set(at, quotient);
  });
  nodes = parents;
  return ranks;
}

/// Reads the entries at the slots `nodes`, or at all slots if `nodes` is absent, by walking up the
/// levels.
Entries read_slots(const Layout& layout, std::span<const LevelArrays> levels, const Array& values,
                   Array nodes) {
  Entries entries{std::vector<Array>(levels.size()), gather(values, nodes)};
  const Dtype node_dtype = index_dtype(values.size());
  for (int level = layout.level_count() - 1; level >= 0; --level) {
    const Level& kind = layout.levels()[level];
    const std::int64_t size = layout.level_sizes()[level];
    Array& column = entries.columns[level];
    if (kind.kind == LevelKind::dense) {
      const Dtype dtype = nodes && nodes.dtype() == Dtype::int64 ? Dtype::int64 : node_dtype;
      column = level == 0 && nodes ? nodes : divide(nodes, entries.size(), size, dtype);
      continue;
    }
    column = gather(levels[level].coordinates, nodes);
    if (level == 0) break;
    if (kind.kind == LevelKind::structured) {
      divide(nodes, entries.size(), kind.slots, node_dtype);
    } else if (has_positions(kind.kind)) {
      const auto& [positions, coordinates] = levels[level];
      nodes =
          gather(expand_parents(positions, coordinates.size(), position_stride(kind.kind)), nodes);
    }
  }
  return entries;
}

/// Drops the padding past the end of a blocked axis.
Entries crop_axis(const Entries& entries, const Layout& layout, int axis) {
  const int inner_level = layout.level_of(axis, AxisPart::mod);
  const Column outer(entries.columns[layout.level_of(axis, AxisPart::floordiv)]);
  const Column inner(entries.columns[inner_level]);
  const std::uint64_t block = layout.levels()[inner_level].block;
  const std::uint64_t extent = layout.shape()[axis];
  const Array flags = allocate(Dtype::uint8, entries.size());
  auto* is_inside = address_as<std::uint8_t>(flags);
  for_each_index(entries.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    is_inside[i] = (outer[i] * block) + inner[i] < extent;
  });
  return entries.at(list_flags(flags));
}

}  // namespace

/// Each parent writes its number at its first child, and a running maximum fills in the rest.
Array expand_parents(const Array& positions, std::int64_t count, int stride) {
  const std::int64_t parent_count = stride == 1 ? positions.size() - 1 : positions.size() / stride;
  const Array parents = allocate(index_dtype(parent_count), count);
  const Column starts(positions);
  const Column out(parents);
  clear(parents);
  for_each_index(parent_count, [=] FIBRIL_KERNEL(std::int64_t parent) {
    const std::int64_t first = starts[parent * stride];
    if (first < starts[(parent * stride) + 1]) out.set(first, parent);
  });
  running_max(parents);
  return parents;
}

Entries stored_entries(const Layout& layout, std::span<const LevelArrays> levels,
                       const Array& values, const Scalar* fill) {
  const Array slots = fill == nullptr ? Array() : list_unless_all(flag_non_fills(values, *fill));
  Entries entries = read_slots(layout, levels, values, slots);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.pads_outside(axis)) entries = crop_axis(entries, layout, axis);
  }
  return entries;
}

}  // namespace fibril::cuda
