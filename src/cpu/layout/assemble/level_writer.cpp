#include "cpu/layout/assemble/level_writer.h"

#include <algorithm>

#include "cpu/layout/entries/node_finder.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

/// Sets the positions of a range of parents to one value.
void fill_positions(const Buffer& positions, Range parents, std::int64_t value) {
  visit_index(positions.width(), [&]<class Position>() {
    std::fill(positions.data<Position>() + parents.begin, positions.data<Position>() + parents.end,
              static_cast<Position>(value));
  });
}

/// Stores where the nodes of each parent after `previous` start, up to the last of `parents`.
template <class Position>
void find_starts(std::span<const std::int64_t> parents, std::int64_t previous,
                 std::int64_t first_node, Position* positions) {
  const std::int64_t last = parents.back();
  const auto node = [&](auto entry) { return static_cast<Position>(first_node + entry); };
  constexpr std::int64_t worth_a_search = 64;
  if ((last - previous) * worth_a_search <= std::ssize(parents)) {
    for (std::int64_t parent = previous + 1; parent <= last; ++parent) {
      positions[parent] = node(std::ranges::lower_bound(parents, parent) - parents.begin());
    }
    return;
  }
  // This loop has no branch. Each node writes its own end as its parent's end, so the last node's
  // write remains. An empty parent ends where the previous parent does.
  const auto ended = parents.first(std::ranges::lower_bound(parents, last) - parents.begin());
  std::fill(positions + previous + 1, positions + last + 1, node(0));
  for (std::size_t i = 0; i < ended.size(); ++i) positions[ended[i] + 1] = node(i + 1);
  Position start = 0;
  for (std::int64_t parent = previous + 1; parent <= last; ++parent) {
    positions[parent] = start = std::max(start, positions[parent]);
  }
}

/// Takes one part of the entries down through the stages, a tile at a time. `nodes_` holds each
/// entry's position in the stage last passed.
class PartWriter {
 public:
  PartWriter(const Entries& entries, const Layout& layout, const LevelTarget& target)
      : layout_(layout),
        target_(target),
        value_width_(itemsize(entries.dtype())),
        size_(entries.size()),
        tile_(entries),
        scratch_(3, size_),
        nodes_(scratch_.column<std::int64_t>(0)),
        cursors_(target.stages.size()) {
    for (const Stage& stage : target.stages) {
      if (stage.merges_entries || (stage.is_dense && needs_nodes_of(stage))) {
        tracked_levels_ = stage.end_level;
      }
    }
  }

  /// Writes the part, and returns each stage's last parent.
  std::vector<std::int64_t> write(int part, Range entries) && {
    tile_.want_first(tracked_levels_);
    NodeFinder finder(tile_, tracked_levels_, entries.begin, size_);
    if (entries.begin > 0) resume(part, finder);
    for_each_tile(entries, [&](Range range) {
      read(range);
      finder.start(range);
      write_tile(range, finder);
    });
    std::vector<std::int64_t> last_parents(cursors_.size());
    std::ranges::transform(cursors_, last_parents.begin(), &Cursor::parent);
    return last_parents;
  }

 private:
  /// Where the entry before the current tile lies, in one sparse stage.
  struct Cursor {
    std::int64_t parent = -1;
    std::int64_t node = -1;
  };

  bool needs_nodes_of(const Stage& stage) const {
    return target_.padded_values != nullptr || stage.level < layout_.sparse_depth();
  }

  /// Sets the cursors from the last entry of the previous part, which another thread writes.
  void resume(int part, const NodeFinder& finder) {
    std::int64_t node = 0;
    for (std::size_t s = 0; s < cursors_.size(); ++s) {
      const Stage& stage = target_.stages[s];
      if (!stage.is_dense) {
        cursors_[s].parent = node;
        if (stage.merges_entries) cursors_[s].node = node = stage.nodes_before[part] - 1;
      } else if (needs_nodes_of(stage)) {
        node = (node * layout_.level_sizes()[stage.level]) + finder.previous(stage.level);
      }
    }
  }

  /// Columns that are stored entry for entry are computed straight into their arrays.
  void read(Range range) {
    const auto stored = [&](int level) { return target_.coordinates[level].at(range.begin); };
    const int levels = static_cast<int>(target_.coordinates.size());
    for (int level = tracked_levels_; level < levels; ++level) {
      if (target_.coordinates[level].width() == tile_[level].width) {
        tile_.want(level, stored(level));
      } else if (target_.coordinates[level]) {
        tile_.want(level);
      }
    }
    tile_.read(range);
    for (int level = tracked_levels_; level < levels; ++level) {
      if (!target_.coordinates[level]) continue;
      copy_indices(tile_[level].data, tile_[level].width, stored(level),
                   target_.coordinates[level].width(), range.size());
    }
  }

  void write_tile(Range range, NodeFinder& finder) {
    for (std::size_t s = 0; s < cursors_.size(); ++s) {
      const Stage& stage = target_.stages[s];
      if (stage.is_dense) {
        if (needs_nodes_of(stage)) descend_dense(stage.level, range.size());
      } else if (stage.merges_entries) {
        write_nodes(stage, cursors_[s], finder.heads(stage.end_level), range.size());
      } else {
        start_segments(stage, cursors_[s], nodes_, range.size(), range.begin);
      }
    }
    if (target_.values) {
      tile_.copy_values(range, target_.values.at(range.begin));
    } else if (target_.padded_values != nullptr) {
      if (cursors_.empty()) nodes_[0] = 0;
      scatter(tile_.values(range), nodes_, target_.padded_values, value_width_, range.size());
    }
  }

  void descend_dense(int level, std::int64_t count) const {
    const Column& column = tile_[level];
    if (level == 0) return copy_indices(column.data, column.width, nodes_, 8, count);
    visit_column(column.width, [&]<class T>() {
      vectorized([nodes = nodes_, size = layout_.level_sizes()[level], in = column.as<T>(), count] {
        for (std::int64_t i = 0; i < count; ++i) {
          nodes[i] = (nodes[i] * size) + static_cast<std::int64_t>(in[i]);
        }
      });
    });
  }

  /// Stores a node for each head, which is an entry that starts a new node.
  void write_nodes(const Stage& stage, Cursor& cursor, const std::uint8_t* is_head,
                   std::int64_t count) const {
    auto* heads = scratch_.column<std::int64_t>(1);
    const std::int64_t fresh = list_flags(is_head, heads, count);
    const std::int64_t first = cursor.node + 1;
    for (int level = stage.level; level < stage.end_level; ++level) {
      const Buffer& stored = target_.coordinates[level];
      gather(tile_[level].data, heads, scratch_.column(2), tile_[level].width, fresh);
      copy_indices(scratch_.column(2), tile_[level].width, stored.at(first), stored.width(), fresh);
    }
    if (stage.level > 0) gather(nodes_, heads, nodes_, 8, fresh);
    if (fresh > 0) start_segments(stage, cursor, nodes_, fresh, first);

    std::int64_t node = cursor.node;
    for (std::int64_t i = 0; i < count; ++i) nodes_[i] = node += is_head[i];
    cursor.node = node;
  }

  /// Given the parents of the nodes from `first_node` on, stores where each parent's nodes start.
  void start_segments(const Stage& stage, Cursor& cursor, const std::int64_t* parents,
                      std::int64_t count, std::int64_t first_node) const {
    if (stage.level == 0) {  // The root is the only parent.
      fill_positions(stage.positions, {cursor.parent + 1, 1}, 0);
      cursor.parent = 0;
      return;
    }
    visit_index(stage.positions.width(), [&]<class Position>() {
      find_starts(std::span(parents, count), cursor.parent, first_node,
                  stage.positions.data<Position>());
    });
    cursor.parent = parents[count - 1];
  }

  const Layout& layout_;
  const LevelTarget& target_;
  int value_width_;
  std::int64_t size_;
  int tracked_levels_ = 0;  // The levels whose coordinates decide where an entry goes.
  Tile tile_;
  Scratch scratch_;
  std::int64_t* nodes_;
  std::vector<Cursor> cursors_;
};

}  // namespace

std::vector<Stage> stages_of(const Layout& layout) {
  std::vector<Stage> stages;
  stages.reserve(layout.level_count());
  for (int level = 0; level < layout.level_count(); ++level) {
    const LevelKind kind = layout.levels()[level].kind;
    if (kind != LevelKind::singleton) {
      stages.push_back({.level = level, .is_dense = kind == LevelKind::dense});
    }
    Stage& stage = stages.back();
    stage.end_level = level + 1;
    stage.merges_entries = !stage.is_dense && stage.end_level < layout.level_count();
  }
  return stages;
}

void write_levels(const Entries& entries, const Layout& layout, const Parts& parts,
                  const LevelTarget& target) {
  std::vector<std::int64_t> last_parents;
  if (entries.size() == 0) {
    last_parents.assign(target.stages.size(), -1);
  } else {
    parts.run([&](int part, Range range) {
      auto parents = PartWriter(entries, layout, target).write(part, range);
      if (range.end == entries.size()) last_parents = std::move(parents);
    });
  }
  // The parents after the last entry's are empty, and one more position ends the array.
  for (std::size_t s = 0; s < target.stages.size(); ++s) {
    const Stage& stage = target.stages[s];
    if (stage.is_dense) continue;
    const std::int64_t nodes = stage.merges_entries ? stage.nodes_before.back() : entries.size();
    const std::int64_t first = last_parents[s] + 1;
    for_each_part(stage.positions.size() - first, [&](Range rest) {
      fill_positions(stage.positions, {first + rest.begin, first + rest.end}, nodes);
    });
  }
}

}  // namespace fibril::cpu
