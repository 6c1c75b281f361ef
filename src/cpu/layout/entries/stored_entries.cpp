#include "cpu/layout/entries/stored_entries.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "cpu/layout/entries/packed_coordinates.h"
#include "cpu/layout/entries/regroup.h"
#include "cpu/layout/entries/search.h"
#include "cpu/simd/vectorized.h"
#include "plan/arithmetic.h"

namespace fibril::cpu {
namespace {

/// The number of positions in the last of these levels.
std::int64_t node_count(const Layout& layout, std::span<const LevelArrays> levels) {
  // The count can only overflow above an empty level, which resets it to zero.
  std::uint64_t nodes = 1;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const Array& coordinates = levels[level].coordinates;
    if (const std::int64_t slots = layout.levels()[level].slots; slots > 0) {
      nodes *= slots;  // The coordinates may be packed.
    } else {
      nodes = coordinates ? coordinates.size() : nodes * layout.level_sizes()[level];
    }
  }
  return static_cast<std::int64_t>(nodes);
}

/// The position of each of a tile's entries within one level.
struct Nodes {
  std::int64_t first = 0;
  std::int64_t* list = nullptr;  ///< Null while the positions are first, first + 1, and so on.
};

/// Where the children of each parent end. Loose levels are stored packed, so that they differ from
/// compressed ones only in the stride.
template <class Position>
struct SegmentEnds {
  const Position* positions;
  std::int64_t stride;
  std::int64_t parents;

  std::int64_t operator[](std::int64_t parent) const {
    return static_cast<std::int64_t>(positions[(parent * stride) + 1]);
  }

  std::int64_t parent_of(std::int64_t child) const {
    const auto candidates = std::views::iota(std::int64_t{0}, parents);
    return *std::ranges::partition_point(candidates, [&](auto p) { return (*this)[p] <= child; });
  }
};

/// The parents of a range of children.
template <class Position>
void expand_parents(SegmentEnds<Position> ends, Range children, std::int64_t* parents) {
  vectorized([=, first_parent = ends.parent_of(children.begin), count = children.size()] {
    // A short segment is written as one burst of stores, and later segments overwrite the excess.
    constexpr std::int64_t burst = 16;
    for (std::int64_t parent = first_parent, i = 0; i < count; ++parent) {
      const std::int64_t stop = std::min(ends[parent] - children.begin, count);
      if (stop - i <= burst && i + burst <= count) {
        std::fill_n(parents + i, burst, parent);
      } else {
        std::fill(parents + i, parents + stop, parent);
      }
      i = stop;
    }
  });
}

/// The parents of children that never decrease.
template <class Position>
void find_parents(SegmentEnds<Position> ends, const std::int64_t* children, std::int64_t* parents,
                  std::int64_t count) {
  std::int64_t parent = ends.parent_of(children[0]);
  for (std::int64_t i = 0; i < count; ++i) {
    while (ends[parent] <= children[i]) ++parent;
    parents[i] = parent;
  }
}

}  // namespace

/// Walks up from the slots, turning positions in each level into those of the level above.
class StoredEntries::LevelReader final : public Reader {
 public:
  explicit LevelReader(const StoredEntries& entries)
      : entries_(entries), scratch_(scratch_columns, entries.size()) {}

  void read(Range range, std::span<Column> columns) override {
    const auto wanted = [](const Column& column) { return column.room != nullptr; };
    const auto top = std::ranges::find_if(columns, wanted) - columns.begin();
    if (top == std::ssize(columns)) return;
    count_ = range.size();
    Nodes nodes = slots(range);
    for (int level = static_cast<int>(columns.size()) - 1; level >= top; --level) {
      const Level& kind = entries_.layout_.levels()[level];
      Column& column = columns[level];
      if (kind.kind == LevelKind::dense) {
        nodes = divide(nodes, level, entries_.layout_.level_sizes()[level], column);
        continue;
      }
      if (wanted(column)) read_coordinates(level, nodes, column);
      if (level == top) break;
      if (kind.kind == LevelKind::structured) {
        Column slot_in_group;
        nodes = divide(nodes, level, kind.slots, slot_in_group);
      } else if (has_positions(kind.kind)) {
        nodes = parents_of(nodes, level);
      }
    }
  }

  const void* values(Range range, void* room) override {
    const Array& values = entries_.values_;
    if (!entries_.selection_) return address_of(values, slots(range).first);
    gather_far(values.data(), slots(range).list, room, itemsize(values.dtype()), range.size());
    return room;
  }

  Nodes slots(Range range) {
    if (!entries_.selection_) return {.first = entries_.first_ + range.begin};
    auto* list = scratch_.column<std::int64_t>(selected);
    if (range != listed_) entries_.selection_->list_slots(listed_ = range, list);
    return {.list = list};
  }

 private:
  enum : std::uint8_t { selected, nodes_a, nodes_b, spare, flat, scratch_columns = flat + 2 };

  /// A list for the next level's nodes, which is not the one that holds this level's.
  std::int64_t* list_after(Nodes nodes) const {
    auto* a = scratch_.column<std::int64_t>(nodes_a);
    return nodes.list == a ? scratch_.column<std::int64_t>(nodes_b) : a;
  }

  void read_packed(PackedCoordinates stored, Nodes nodes, Column& column) const {
    auto* bytes = scratch_.column<std::uint8_t>(spare);
    for (std::int64_t i = 0; i < count_; ++i) {
      bytes[i] = stored[nodes.list != nullptr ? nodes.list[i] : nodes.first + i];
    }
    copy_indices(bytes, 1, column.room, column.width, count_);
    column.data = column.room;
  }

  void read_coordinates(int level, Nodes nodes, Column& column) const {
    const Array& stored = entries_.levels_[level].coordinates;
    if (const int bits = entries_.layout_.packed_bits(level)) {
      return read_packed({stored, bits}, nodes, column);
    }
    const int width = itemsize(stored.dtype());
    column.data = address_of(stored, nodes.first);
    if (nodes.list != nullptr) {
      void* gathered = width == column.width ? column.room : scratch_.column(spare);
      gather(stored.data(), nodes.list, gathered, width, count_);
      column.data = gathered;
    }
    if (width == column.width) return;
    copy_indices(column.data, width, column.room, column.width, count_);
    column.data = column.room;
  }

  /// Returns the nodes' parents, in a level that gives every parent `size` children. Each node's
  /// rank among its siblings is written to `column`.
  Nodes divide(Nodes nodes, int level, std::int64_t size, Column& column) const {
    if (nodes.list == nullptr) count_from(nodes.first, nodes.list = list_after(nodes), count_);
    if (column.room == nullptr) {
      Column unwanted{.room = scratch_.column(spare)};
      return divide(nodes, level, size, unwanted);
    }
    if (level == 0) {
      copy_indices(nodes.list, 8, column.room, column.width, count_);
      column.data = column.room;
      return {};
    }
    Column children{.data = nodes.list};
    Column parents{.room = list_after(nodes)};
    const Arithmetic arithmetic = arithmetic_for(std::max(nodes.list[count_ - 1] + 1, size), true);
    regroup(arithmetic, std::array{Digit{&children, 0}},
            std::array{Digit{&parents, 0}, Digit{&column, size}}, scratch_.column(flat), count_);
    return {.list = list_after(nodes)};
  }

  Nodes parents_of(Nodes nodes, int level) const {
    const Array& positions = entries_.levels_[level].positions;
    const LevelKind kind = entries_.layout_.levels()[level].kind;
    std::int64_t* parents = list_after(nodes);
    visit_index(itemsize(positions.dtype()), [&]<class Position>() {
      const SegmentEnds<Position> ends{static_cast<const Position*>(positions.data()),
                                       position_stride(kind), parent_count(kind, positions.size())};
      if (nodes.list != nullptr) return find_parents(ends, nodes.list, parents, count_);
      expand_parents(ends, {nodes.first, nodes.first + count_}, parents);
    });
    return {.list = parents};
  }

  const StoredEntries& entries_;
  Scratch scratch_;
  Range listed_;
  std::int64_t count_ = 0;
};

StoredEntries::StoredEntries(const Layout& layout, std::span<const LevelArrays> levels,
                             const Array& values)
    : StoredEntries(layout, levels, values,
                    {0, values ? values.size() : node_count(layout, levels)}, std::nullopt) {}

StoredEntries::StoredEntries(const Layout& layout, std::span<const LevelArrays> levels,
                             Array values, Range slots, std::optional<Selection> selection)
    : Entries(selection ? selection->size() : slots.size(), values.dtype(),
              widths_for(std::span(layout.level_sizes()).first(levels.size()))),
      layout_(layout),
      levels_(levels),
      values_(std::move(values)),
      first_(slots.begin),
      selection_(std::move(selection)) {}

StoredEntries StoredEntries::inside(const Layout& layout, std::span<const LevelArrays> levels,
                                    const Array& values, const Filter& filter) {
  const bool keeps_all = !filter.fill && filter.windows.empty() && !filter.band;
  if (keeps_all && !layout.pads_outside()) return {layout, levels, values};
  const Range slots = filter.windows.empty() || values.size() == 0
                          ? Range{0, values.size()}
                          : find_slots(layout, levels, filter.windows);
  const StoredEntries candidates(layout, levels, values, slots, std::nullopt);
  return {layout, levels, values, slots, Selection::of(candidates, slots.begin, layout, filter)};
}

StoredEntries StoredEntries::of(const Tensor& tensor, const Filter& filter) {
  return inside(layout_of(tensor), levels_of(tensor), tensor.storage().values(), filter);
}

std::unique_ptr<Reader> StoredEntries::reader() const {
  return std::make_unique<LevelReader>(*this);
}

Array StoredEntries::shared_column(int column) const {
  const auto below = std::span(layout_.levels()).first(levels_.size()).subspan(column + 1);
  const bool one_per_entry = std::ranges::all_of(
      below, [](const Level& level) { return level.kind == LevelKind::singleton; });
  const bool is_plain = one_per_entry && layout_.packed_bits(column) == 0;
  return is_plain && is_whole() ? levels_[column].coordinates : Array();
}

void StoredEntries::spread(const Array& values, const Buffer& to) const {
  for_each_part(size(), [&](Range part) {
    LevelReader reader(*this);
    for_each_tile(part, [&](Range range) {
      scatter(address_of(values, range.begin), reader.slots(range).list, to.at(0), to.width(),
              range.size());
    });
  });
}

}  // namespace fibril::cpu
