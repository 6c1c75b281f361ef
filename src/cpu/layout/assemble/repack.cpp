#include "cpu/layout/assemble/repack.h"

#include <tuple>
#include <utility>

#include "core/errors.h"
#include "core/shape.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

/// The nodes of one level that are reached, as positions in the user's arrays.
using Reached = Buffer;

Array gather_reached(ArrayView from, const Reached& nodes) {
  const Array contiguous = from.stride() == 1 ? borrow(from) : cast_array(from, from.dtype());
  const Buffer to(from.dtype(), nodes.size());
  for_each_part(nodes.size(), [&](Range part) {
    gather(contiguous.data(), nodes.data<std::int64_t>() + part.begin, to.at(part.begin),
           to.width(), part.size());
  });
  return to.array();
}

Reached fixed_children(const Reached& parents, std::int64_t each) {
  Reached children(Dtype::int64, parents.size() * each);
  for_each_part(parents.size(), [&](Range part) {
    for (std::int64_t p = part.begin; p < part.end; ++p) {
      count_from(parents.data<std::int64_t>()[p] * each, children.data<std::int64_t>() + (p * each),
                 each);
    }
  });
  return children;
}

/// The children of the reached parents in a level with positions, and that level's new positions.
std::pair<Reached, Array> listed_children(const Reached& parents, const Array& positions,
                                          LevelKind kind, std::int64_t stored) {
  const int stride = position_stride(kind);
  const auto segment = [&](std::int64_t p) {
    const std::int64_t at = parents.data<std::int64_t>()[p] * stride;
    return Range{index_at(positions, at), index_at(positions, at + 1)};
  };
  const Buffer packed(Dtype::int64, as_extent(position_count(kind, parents.size())));
  auto* starts = packed.data<std::int64_t>();
  std::int64_t total = 0;
  if (packed.size() > 0) starts[0] = 0;
  for (std::int64_t p = 0; p < parents.size(); ++p) {
    starts[p * stride] = total;
    starts[(p * stride) + 1] = total += segment(p).size();
    if (total > stored) throw InvalidArgument("the segments of a loose level overlap");
  }
  Reached children(Dtype::int64, total);
  for_each_part(parents.size(), [&](Range part) {
    for (std::int64_t p = part.begin; p < part.end; ++p) {
      const Range from = segment(p);
      count_from(from.begin, children.data<std::int64_t>() + starts[p * stride], from.size());
    }
  });
  return {children, packed.array()};
}

}  // namespace

Arrays repack(const Layout& layout, std::span<const LevelArrays> checked,
              std::span<const LevelViews> levels, ArrayView values) {
  Arrays packed{.levels = std::vector<LevelArrays>(levels.size()), .values = {}};
  Reached nodes = Buffer::zeroed(Dtype::int64, 1);
  for (std::size_t l = 0; l < levels.size(); ++l) {
    const Level& level = layout.levels()[l];
    const std::optional<ArrayView>& coordinates = levels[l].coordinates;
    if (!coordinates) {
      nodes = fixed_children(nodes, layout.level_sizes()[l]);
      continue;
    }
    if (level.kind == LevelKind::structured) nodes = fixed_children(nodes, level.slots);
    if (has_positions(level.kind)) {
      std::tie(nodes, packed.levels[l].positions) =
          listed_children(nodes, checked[l].positions, level.kind, coordinates->size());
    }
    packed.levels[l].coordinates = gather_reached(*coordinates, nodes);
  }
  packed.values = gather_reached(values, nodes);
  return packed;
}

}  // namespace fibril::cpu
