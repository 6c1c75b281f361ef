#include "cpu/layout/entries/search.h"

#include <cstring>
#include <numeric>

#include "core/shape.h"
#include "core/text.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/packed_coordinates.h"
#include "cpu/layout/entries/remapped_entries.h"

namespace fibril::cpu {
namespace {

/// The first position in the range whose coordinate is at least `wanted`. It does not branch on
/// what it reads, so that the searches of neighbouring probes overlap.
template <class Coordinates>
std::int64_t first_at_least(Coordinates coordinates, Range range, std::int64_t wanted) {
  const auto is_below = [&](std::int64_t i) { return std::cmp_less(coordinates[i], wanted); };
  if (range.size() == 0) return range.begin;
  std::int64_t first = range.begin;
  for (std::int64_t left = range.size(); left > 1; left -= left / 2) {
    first += is_below(first + (left / 2) - 1) ? left / 2 : 0;
  }
  return first + (is_below(first) ? 1 : 0);
}

/// Moves several ranges of nodes down the levels together, so that dtypes are looked at once.
class LevelWalk {
 public:
  LevelWalk(const Layout& layout, std::span<const LevelArrays> levels, std::span<Range> nodes)
      : layout_(layout), levels_(levels), nodes_(nodes) {
    std::ranges::fill(nodes, Range{0, 1});
  }

  /// Goes to the children whose coordinates lie in `wanted(i)`. Each range must be one fiber.
  template <class Wanted>
  void narrow(Wanted wanted) {
    descend();
    const Array& stored = levels_[depth_ - 1].coordinates;
    if (!stored) {
      for (std::size_t i = 0; Range & nodes : nodes_) {
        const auto [begin, end] = wanted(i++);
        if (nodes.size() > 0) nodes = {nodes.begin + begin, nodes.begin + end};
      }
      return;
    }
    const bool unique = layout_.levels()[depth_ - 1].unique;
    const auto search = [&](auto coordinates) {
      for (std::size_t i = 0; Range & nodes : nodes_) {
        const Range range = wanted(i++);
        nodes.begin = first_at_least(coordinates, nodes, range.begin);
        if (unique) nodes.end = nodes.begin + std::min(nodes.size(), range.size());
        nodes.end = first_at_least(coordinates, nodes, range.end);
      }
    };
    if (const int bits = layout_.packed_bits(depth_ - 1)) {
      return search(PackedCoordinates(stored, bits));
    }
    visit_index(itemsize(stored.dtype()), [&]<class Index>() { search(elements<Index>(stored)); });
  }

  void descend_to_slots() {
    while (depth_ < layout_.level_count()) descend();
  }

 private:
  void descend() {
    const Level& level = layout_.levels()[depth_];
    const std::int64_t size = layout_.level_sizes()[depth_];
    const Array& stored = levels_[depth_++].positions;
    if (level.kind == LevelKind::singleton) return;
    if (!stored) {
      const std::int64_t children = level.kind == LevelKind::dense ? size : level.slots;
      for (Range& nodes : nodes_) nodes = {nodes.begin * children, nodes.end * children};
      return;
    }
    const int stride = position_stride(level.kind);
    visit_index(itemsize(stored.dtype()), [&]<class Position>() {
      const auto position = [&](std::int64_t i) {
        return static_cast<std::int64_t>(static_cast<const Position*>(stored.data())[i]);
      };
      for (Range& nodes : nodes_) {
        if (nodes.size() == 0) continue;
        nodes = {position(nodes.begin * stride), position(((nodes.end - 1) * stride) + 1)};
      }
    });
  }

  const Layout& layout_;
  std::span<const LevelArrays> levels_;
  std::span<Range> nodes_;
  int depth_ = 0;
};

/// The fibers of the probes in a tile that has been read.
void find_fibers(const Tensor& table, const Tile& probes, std::span<Range> fibers) {
  if (table.storage().values().size() == 0) {
    std::ranges::fill(fibers, Range{});
    return;
  }
  LevelWalk walk(layout_of(table), levels_of(table), fibers);
  for (const Column& column : probes.columns()) {
    walk.narrow([column](std::int64_t i) {
      const auto coordinate = static_cast<std::int64_t>(column[i]);
      return Range{coordinate, coordinate + 1};
    });
  }
  walk.descend_to_slots();
}

/// The coordinates of a level that cells within a range of its axis may have.
Range level_range(const Level& level, Range cells) {
  if (level.part == AxisPart::whole) return cells;
  if (level.part == AxisPart::floordiv) {
    return {cells.begin / level.block, ceil_div(cells.end, level.block)};
  }
  const std::int64_t first = cells.begin % level.block;
  return cells.size() == 1 ? Range{first, first + 1} : Range{0, level.block};
}

}  // namespace

Range find_slots(const Layout& layout, std::span<const LevelArrays> levels,
                 std::span<const Window> windows) {
  if (std::ranges::count(windows, 0, &Window::count) > 0) return {};
  Range nodes;
  LevelWalk walk(layout, levels, {&nodes, 1});
  for (const Level& level : layout.levels()) {
    const Range wanted = level_range(level, windows[level.axis].hull());
    walk.narrow([&](std::int64_t /*i*/) { return wanted; });
    if (wanted.size() > 1) break;
  }
  walk.descend_to_slots();
  return nodes.size() == 0 ? Range{} : nodes;
}

Subtrees::Subtrees(const Tensor& table, const Entries& probes)
    : ends_(Dtype::int64, 2 * probes.size()) {
  for_each_part(probes.size(), [&](Range part) {
    Tile tile(probes);
    tile.want_first(probes.column_count());
    for_each_tile(part, [&](Range range) {
      tile.read(range);
      find_fibers(table, tile, std::span(ends_.data<Range>() + range.begin, range.size()));
    });
  });
}

Matches list_matches(const Subtrees& fibers) {
  const auto slots = fibers.slots();
  const Array starts =
      starts_of(std::ssize(slots), [&](std::int64_t i) { return slots[i].size(); });
  const std::int64_t count = starts.as<std::int64_t>().back();
  require_memory(Natural(count) * 16, cat("pairing up ", count, " entries"));
  const Buffer probes(Dtype::int64, count);
  const Buffer matched(Dtype::int64, count);
  for_each_part(count, [&](Range part) {
    for_each_piece(starts.as<std::int64_t>(), part, [&](std::size_t p, Range piece, auto at) {
      std::fill_n(probes.data<std::int64_t>() + part.begin + at, piece.size(), p);
      auto* to = matched.data<std::int64_t>() + part.begin + at;
      std::iota(to, to + piece.size(), slots[p].begin + piece.begin);
    });
  });
  return {probes.array(), matched.array()};
}

Array values_at(const Tensor& tensor, const Entries& cells) {
  const Layout by_axis(with_rank(tensor.shape(), cells.column_count()), Format());
  const Remap remap = plan_remap(by_axis, layout_of(tensor), Order::row_major);
  const RemappedEntries probes(cells, remap);
  const Buffer found(tensor.dtype(), cells.size());
  const auto* stored = static_cast<const std::byte*>(tensor.storage().values().data());
  const void* fill = tensor.fill_value().data();
  for_each_part(probes.size(), [&](Range part) {
    Tile tile(probes);
    tile.want_first(probes.column_count());
    const Scratch scratch(1, probes.size(), sizeof(Range));
    for_each_tile(part, [&](Range range) {
      const std::span fibers(scratch.column<Range>(0), range.size());
      tile.read(range);
      find_fibers(tensor, tile, fibers);
      visit_width(found.width(), [&](auto size) {
        std::byte* to = found.at(range.begin);
        for (const Range slot : fibers) {
          std::memcpy(to, slot.size() == 0 ? fill : stored + (slot.begin * size), size);
          to += size;
        }
      });
    });
  });
  return found.array();
}

}  // namespace fibril::cpu
