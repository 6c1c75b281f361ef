#include "cpu/layout/assemble/structured.h"

#include <cstring>

#include "core/errors.h"
#include "cpu/layout/entries/packed_coordinates.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

[[noreturn]] void refuse_group(const Arrays& arrays, const Layout& layout, std::int64_t group,
                               std::int64_t entries) {
  const StoredEntries groups(layout, std::span(arrays.levels).first(layout.level_count() - 1), {});
  Tile tile(groups);
  tile.want_first(groups.column_count());
  tile.read({group, group + 1});
  std::vector<std::int64_t> by_level;
  for (const Column& column : tile.columns()) {
    by_level.push_back(static_cast<std::int64_t>(column[0]));
  }
  const Level& level = layout.levels().back();
  throw InvalidArgument("the group that starts at ", layout.cell_at(by_level), " has ", entries,
                        " entries, but structured[", level.slots, ", ", level.block, "] holds ",
                        level.slots, "; drop some, or use a compressed level");
}

}  // namespace

void pad_groups(Arrays& arrays, const Layout& layout, const Scalar& fill) {
  const LevelArrays& compressed = arrays.levels.back();
  const std::int64_t groups = compressed.positions.size() - 1;
  const std::int64_t slots = layout.levels().back().slots;
  const Dtype index = compressed.coordinates.dtype();
  require_memory(Natural(groups) * slots * (itemsize(index) + itemsize(fill.dtype())),
                 "the result");
  const Buffer coordinates(index, groups * slots);
  const Buffer values = filled_buffer(fill, groups * slots);

  visit_index(coordinates.width(), [&]<class Index>() {
    const auto* taken = static_cast<const Index*>(compressed.coordinates.data());
    for_each_part(groups, [&](Range part) {
      std::int64_t entry = index_at(compressed.positions, part.begin);
      for (std::int64_t group = part.begin; group < part.end; ++group) {
        const std::int64_t end = index_at(compressed.positions, group + 1);
        std::int64_t padding = slots - (end - entry);
        if (padding < 0) refuse_group(arrays, layout, group, end - entry);
        Index lowest_free = 0;
        for (std::int64_t slot = group * slots; slot < (group + 1) * slots; ++slot) {
          if (padding == 0 || (entry < end && taken[entry] == lowest_free)) {
            lowest_free = taken[entry];
            std::memcpy(values.at(slot), address_of(arrays.values, entry++), values.width());
          } else {
            --padding;
          }
          coordinates.data<Index>()[slot] = lowest_free++;
        }
      }
    });
  });
  const int bits = layout.packed_bits(layout.level_count() - 1);
  arrays.levels.back() = {
      .positions = {},
      .coordinates = bits == 0 ? coordinates.array() : pack_coordinates(coordinates.array(), bits)};
  arrays.values = values.array();
}

}  // namespace fibril::cpu
