// Reading one cell. Callers such as solvers do so in a loop, so this code has no setup and
// allocates nothing.
#include "backend/backend.h"
#include "cpu/layout/entries/packed_coordinates.h"
#include "cpu/simd/columns.h"

namespace fibril::backend {
namespace {

/// Calls `visit` with a typed pointer to the indices. The usual width, 32 bits, is tested first.
template <class Visit>
auto visit_indices(const Array& indices, Visit visit) {
  if (indices.dtype() == Dtype::int32) [[likely]] {
    return visit(static_cast<const std::uint32_t*>(indices.address()));
  }
  return cpu::visit_index(itemsize(indices.dtype()), [&]<class Index>() {
    return visit(static_cast<const Index*>(indices.address()));
  });
}

/// The last of `nodes` whose coordinate is at most `wanted`, or the first node if there is none.
/// This is a branchless binary search.
template <class Index>
std::int64_t last_at_most(const Index* coordinates, Range nodes, std::uint64_t wanted) {
  const Index* found = coordinates + nodes.begin;
  for (std::uint64_t left = nodes.size(); left > 1; left -= left / 2) {
    found += found[left / 2] <= wanted ? left / 2 : 0;
  }
  return found - coordinates;
}

/// The subrange of `nodes` whose coordinate is `wanted`.
template <class Index>
Range nodes_at(const Index* coordinates, Range nodes, std::uint64_t wanted, bool unique) {
  const std::int64_t last = last_at_most(coordinates, nodes, wanted);
  if (coordinates[last] != wanted) return {};
  if (unique) return {last, last + 1};
  if (coordinates[nodes.begin] == wanted) return {nodes.begin, last + 1};
  return {last_at_most(coordinates, {nodes.begin, last}, wanted - 1) + 1, last + 1};
}

/// The slot in `slots` whose coordinate is `wanted`, or -1. The search is linear, since a group has
/// few slots.
std::int64_t packed_slot(cpu::PackedCoordinates coordinates, Range slots, std::int64_t wanted) {
  for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) {
    if (coordinates[slot] == wanted) return slot;
  }
  return -1;
}

[[gnu::noinline]] std::int64_t search_levels(const TensorState& state, const std::int64_t* cell) {
  if (state.nnz == 0) return -1;
  const LevelArrays* arrays = state.levels().data();
  const std::int64_t* size = state.layout.level_sizes().data();
  Range nodes{0, 1};
  for (const Level& level : state.layout.levels()) {
    std::int64_t wanted = cell[level.axis];
    if (level.part != AxisPart::whole) [[unlikely]] {
      wanted = level.part == AxisPart::floordiv ? wanted / level.block : wanted % level.block;
    }
    if (level.kind == LevelKind::dense) {
      nodes.begin = (nodes.begin * *size) + wanted;
      nodes.end = nodes.begin + 1;
    } else {
      if (has_positions(level.kind)) {
        const std::int64_t parent = nodes.begin * position_stride(level.kind);
        nodes = visit_indices(arrays->positions, [=](const auto* positions) {
          return Range{static_cast<std::int64_t>(positions[parent]),
                       static_cast<std::int64_t>(positions[parent + 1])};
        });
      } else if (level.kind == LevelKind::structured) {
        nodes = {nodes.begin * level.slots, nodes.end * level.slots};
        if (const int bits = state.layout.packed_bits(state.layout.level_count() - 1)) {
          return packed_slot({arrays->coordinates, bits}, nodes, wanted);
        }
      }
      if (nodes.size() == 0) return -1;
      nodes = visit_indices(arrays->coordinates, [&](const auto* coordinates) {
        return nodes_at(coordinates, nodes, wanted, level.unique);
      });
      if (nodes.size() == 0) return -1;
    }
    ++arrays;
    ++size;
  }
  return nodes.begin;
}

}  // namespace

std::int64_t find_slot(const Tensor& tensor, const std::int64_t* cell) {
  const TensorState& state = TensorState::of(tensor);
  const std::vector<Level>& levels = state.layout.levels();
  // CSR and CSC take few instructions, so that the cache misses of several reads overlap.
  if (levels.size() != 2 || levels[0].kind != LevelKind::dense ||
      levels[1].kind != LevelKind::compressed || levels[0].axis == levels[1].axis) {
    return search_levels(state, cell);
  }
  const auto& [positions, coordinates] = state.levels()[1];
  if (positions.dtype() != Dtype::int32 || coordinates.dtype() != Dtype::int32)
    return search_levels(state, cell);
  const auto* ends = static_cast<const std::uint32_t*>(positions.address()) + cell[levels[0].axis];
  const auto* inner = static_cast<const std::uint32_t*>(coordinates.address());
  const std::int64_t wanted = cell[levels[1].axis];
  const std::int64_t slot = std::lower_bound(inner + ends[0], inner + ends[1], wanted) - inner;
  return slot < ends[1] && inner[slot] == wanted ? slot : -1;
}

}  // namespace fibril::backend
