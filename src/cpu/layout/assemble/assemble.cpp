#include "cpu/layout/assemble/assemble.h"

#include <algorithm>
#include <numeric>

#include "cpu/layout/assemble/level_writer.h"
#include "cpu/layout/assemble/structured.h"
#include "cpu/layout/entries/node_finder.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

/// Sets where each part's nodes start, for every stage in which entries can share a node.
void count_nodes(const Entries& entries, const Parts& parts, std::vector<Stage>& stages) {
  int columns = 0;
  for (Stage& stage : stages) {
    if (!stage.merges_entries) continue;
    stage.nodes_before.resize(parts.size() + 1);
    columns = stage.end_level;
  }
  if (columns == 0 || entries.size() == 0) return;

  parts.run([&](int part, Range range) {
    Tile tile(entries);
    tile.want_first(columns);
    NodeFinder finder(tile, columns, range.begin, entries.size());
    for_each_tile(range, [&](Range piece) {
      tile.read(piece);
      finder.start(piece);
      for (Stage& stage : stages) {
        if (!stage.merges_entries) continue;
        stage.nodes_before[part + 1] += count_flags(finder.heads(stage.end_level), piece.size());
      }
    });
  });
  for (Stage& stage : stages) {
    std::partial_sum(stage.nodes_before.begin(), stage.nodes_before.end(),
                     stage.nodes_before.begin());
  }
}

/// Decides every array, and checks that the new ones fit in memory before allocating any.
class Assembly {
 public:
  Assembly(const Entries& entries, const Layout& layout, Sorted sorted)
      : entries_(entries), layout_(layout), parts_(entries.size()), sorted_(sorted) {
    target_.stages = stages_of(layout);
    count_nodes(entries, parts_, target_.stages);
  }

  Arrays run(const Scalar& fill) && {
    require_memory(bytes_needed(), "the result",
                   "dense levels grow with the shape, while 'coo' and 'csf' grow with the entries");
    Arrays arrays{.levels = std::vector<LevelArrays>(layout_.level_count()), .values = {}};
    const std::int64_t slots = allocate_levels(arrays.levels);
    Buffer values;
    if (is_padded(slots)) {
      values = filled_buffer(fill, slots);
      target_.padded_values = values.at(0);
    } else if (arrays.values = entries_.shared_values(); !arrays.values) {
      target_.values = values = Buffer(entries_.dtype(), slots);
    }
    if (values) arrays.values = values.array();
    write_levels(entries_, layout_, parts_, target_);
    return arrays;
  }

 private:
  std::int64_t node_count(const Stage& stage) const {
    return stage.merges_entries ? stage.nodes_before.back() : entries_.size();
  }

  /// Whether values must be placed slot by slot, and cannot just follow the entries.
  bool is_padded(const Natural& slots) const {
    return layout_.rank() > 0 && (slots != Natural(entries_.size()) || sorted_ != Sorted::fully);
  }

  Array shareable(const Stage& stage, int level) const {
    Array column = stage.merges_entries ? Array() : entries_.shared_column(level);
    return column && column.dtype() == layout_.coordinate_dtype(level) ? column : Array();
  }

  Natural bytes_needed() const {
    Natural bytes;
    Natural nodes = 1;
    for (const Stage& stage : target_.stages) {
      if (stage.is_dense) {
        nodes *= layout_.level_sizes()[stage.level];
        continue;
      }
      const std::int64_t count = node_count(stage);
      nodes += 1;
      bytes += nodes * itemsize(layout_.position_dtype(stage.level, count));
      nodes = count;
      for (int level = stage.level; level < stage.end_level; ++level) {
        if (!shareable(stage, level)) bytes += nodes * itemsize(layout_.coordinate_dtype(level));
      }
    }
    if (is_padded(nodes) || !entries_.shared_values()) bytes += nodes * itemsize(entries_.dtype());
    return bytes;
  }

  /// Returns the number of slots below the last level.
  std::int64_t allocate_levels(std::vector<LevelArrays>& levels) {
    target_.coordinates.resize(levels.size());
    // The count can only overflow above an empty level, which resets it to zero.
    std::uint64_t nodes = 1;
    for (Stage& stage : target_.stages) {
      if (stage.is_dense) {
        nodes *= layout_.level_sizes()[stage.level];
        continue;
      }
      const std::int64_t count = node_count(stage);
      stage.positions =
          Buffer(layout_.position_dtype(stage.level, count), static_cast<std::int64_t>(nodes) + 1);
      levels[stage.level].positions = stage.positions.array();
      for (int level = stage.level; level < stage.end_level; ++level) {
        levels[level].coordinates = shareable(stage, level);
        if (levels[level].coordinates) continue;
        target_.coordinates[level] = Buffer(layout_.coordinate_dtype(level), count);
        levels[level].coordinates = target_.coordinates[level].array();
      }
      nodes = count;
    }
    return levels.empty() ? entries_.size() : static_cast<std::int64_t>(nodes);
  }

  const Entries& entries_;
  const Layout& layout_;
  Parts parts_;
  Sorted sorted_;
  LevelTarget target_;
};

/// A compressed level's positions as the (start, end) pairs of a loose one.
Array loosen(const Array& positions) {
  const std::int64_t parents = positions.size() - 1;
  const Buffer pairs(positions.dtype(), 2 * parents);
  visit_index(pairs.width(), [&]<class Position>() {
    const auto* from = static_cast<const Position*>(positions.data());
    for_each_part(parents, [&](Range part) {
      for (std::int64_t p = part.begin; p < part.end; ++p) {
        std::copy_n(from + p, 2, pairs.data<Position>() + (2 * p));
      }
    });
  });
  return pairs.array();
}

}  // namespace

Arrays assemble_levels(const Entries& entries, const Layout& layout, const Scalar& fill,
                       Sorted sorted) {
  // Loose and structured levels are written as compressed ones, and then adjusted.
  Arrays arrays = Assembly(entries, layout, sorted).run(fill);
  for (int level = 0; level < layout.level_count(); ++level) {
    if (layout.levels()[level].kind != LevelKind::loose_compressed) continue;
    arrays.levels[level].positions = loosen(arrays.levels[level].positions);
  }
  if (layout.is_structured()) pad_groups(arrays, layout, fill);
  return arrays;
}

void assemble_dense(const Entries& entries, const Layout& layout, void* cells) {
  write_levels(entries, layout, Parts(entries.size()),
               {.stages = stages_of(layout), .padded_values = cells});
}

}  // namespace fibril::cpu
