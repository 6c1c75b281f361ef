#include "cpu/layout/assemble/raw_levels.h"

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "core/errors.h"
#include "core/listing.h"
#include "cpu/layout/assemble/level_writer.h"
#include "cpu/layout/assemble/repack.h"
#include "cpu/layout/entries/integers.h"
#include "cpu/layout/entries/observed_order.h"
#include "cpu/layout/entries/packed_coordinates.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

std::string name_of(std::string_view array, int level) { return cat(array, " of level ", level); }

void check_array(const std::optional<ArrayView>& array, bool expected, const std::string& name,
                 LevelKind kind) {
  if (array.has_value() != expected) {
    throw InvalidArgument("the ", name, expected ? " are missing; a " : " are given, but a ", kind,
                          expected ? " level needs them" : " level has none");
  }
  if (array) require_integers(*array, "the " + name);
}

void check_length(ArrayView array, const Natural& expected, std::string_view name) {
  if (Natural(array.size()) != expected) {
    throw InvalidArgument("the ", name, " have length ", array.size(),
                          ", but the levels above need ", expected);
  }
}

/// Indices below `limit`: copied as `dtype`, or borrowed at their own width.
Array adopt_indices(ArrayView from, std::uint64_t limit, Dtype dtype, bool pinned,
                    const std::string& name, const AssembleOptions& options) {
  const bool copy = options.copy || from.size() == 0;
  if (!copy) {
    const Dtype own = index_dtype_of_width(itemsize(from.dtype()));
    if (from.stride() != 1) refuse_to_copy(cat("the ", name, " are not contiguous"));
    if (pinned && own != dtype) refuse_to_copy(cat("the ", name, " are not of the pinned width"));
    if (from.dtype() == Dtype::uint32 && upper_bound_of(from) > (std::uint64_t{1} << 31)) {
      refuse_to_copy(cat("the ", name, " are uint32, and do not all fit int32"));
    }
    dtype = own;
  }
  const Buffer to = copy ? Buffer(dtype, from.size()) : Buffer();
  for_each_part(from.size(), [&](Range part) {
    for_each_tile(part, [&](Range range) {
      void* place = copy ? to.at(range.begin) : nullptr;
      if (const auto bad = copy_checked(from, range, limit, place, to.width())) {
        throw InvalidArgument("the ", name, " must lie in [0, ", limit, "), but element ", *bad,
                              " is ", Scalar(from.dtype(), address_of(from, *bad)));
      }
    });
  });
  return copy ? to.array() : borrow({dtype, from.data(), from.size()}, options.owner);
}

/// Throws if a segment ends before it starts. Returns whether they tile [0, count) in order.
bool check_segments(const Array& positions, bool loose, std::int64_t count, int level) {
  if (positions.size() == 0) return count == 0;
  std::atomic<bool> packed =
      index_at(positions, 0) == 0 && index_at(positions, positions.size() - 1) == count;
  if (!loose && !packed) {
    throw InvalidArgument("the ", name_of("positions", level), " must run from 0 to ", count,
                          ", the number of coordinates");
  }
  visit_index(itemsize(positions.dtype()), [&]<class Position>() {
    const auto* at = static_cast<const Position*>(positions.data());
    for_each_part(positions.size() - 1, [&](Range part) {
      for (std::int64_t i = part.begin; i < part.end; ++i) {
        if (loose && i % 2 == 1) {
          if (at[i] != at[i + 1]) packed = false;
        } else if (at[i] > at[i + 1]) {
          throw InvalidArgument("the ", name_of("positions", level), " fall from ", at[i], " to ",
                                at[i + 1], " at element ", i + 1);
        }
      }
    });
  });
  return packed;
}

/// A last block may reach past the shape. Only dense padding may lie in that part of it.
void check_blocks(const Layout& layout, const Arrays& arrays) {
  bool suspect = false;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    suspect = suspect || (layout.ends_inside_block(axis) && !layout.pads_outside(axis));
  }
  if (!suspect) return;
  // The levels may be unsorted, so they cannot be searched.
  const StoredEntries slots(layout, arrays.levels, arrays.values);
  const auto count = [&](const Filter& filter) {
    const std::optional<Selection> inside = Selection::of(slots, 0, layout, filter);
    return inside ? inside->size() : slots.size();
  };
  if (count({.windows = crop(layout.shape(), layout.shape())}) != count({})) {
    throw InvalidArgument("a coordinate in a last block lies outside shape ", layout.shape());
  }
}

std::vector<LevelViews> views_of(const Arrays& arrays) {
  std::vector<LevelViews> views;
  for (const auto& [positions, coordinates] : arrays.levels) {
    LevelViews& level = views.emplace_back();
    if (positions) level.positions = positions;
    if (coordinates) level.coordinates = coordinates;
  }
  return views;
}

}  // namespace

void check_lengths(const Layout& layout, std::span<const LevelViews> levels, ArrayView values) {
  if (std::ssize(levels) != layout.level_count()) {
    throw InvalidArgument("format '", layout.format(), "' has ", layout.level_count(),
                          " levels, but arrays are given for ", levels.size());
  }
  Natural nodes = 1;
  for (int l = 0; l < layout.level_count(); ++l) {
    const Level& level = layout.levels()[l];
    const auto& [positions, coordinates] = levels[l];
    check_array(positions, has_positions(level.kind), name_of("positions", l), level.kind);
    check_array(coordinates, has_coordinates(level.kind), name_of("coordinates", l), level.kind);
    if (!coordinates) {
      nodes *= layout.level_sizes()[l];
    } else if (positions) {
      check_length(*positions, position_count(level.kind, nodes), name_of("positions", l));
      nodes = coordinates->size();
    } else if (const int bits = layout.packed_bits(l)) {
      nodes *= level.slots;
      check_length(values, nodes, "values");
      check_length(*coordinates, packed_size(values.size(), bits), name_of("packed bytes", l));
    } else {
      if (level.kind == LevelKind::structured) nodes *= level.slots;
      check_length(*coordinates, nodes, name_of("coordinates", l));
    }
  }
  if (layout.rank() > 0 || values.size() > 0) check_length(values, nodes, "values");
}

Arrays adopt_levels(const Layout& layout, std::span<const LevelViews> levels, ArrayView values,
                    const AssembleOptions& options) {
  check_lengths(layout, levels, values);
  const Widths pins = layout.format().widths();
  Arrays arrays{.levels = std::vector<LevelArrays>(levels.size()), .values = {}};

  bool packed = true;
  for (int l = 0; l < layout.level_count(); ++l) {
    const auto& [positions, coordinates] = levels[l];
    if (!positions || !coordinates) continue;
    const std::int64_t count = coordinates->size();
    arrays.levels[l].positions = adopt_indices(*positions, static_cast<std::uint64_t>(count) + 1,
                                               layout.position_dtype(l, count), pins.positions != 0,
                                               name_of("positions", l), options);
    const bool loose = layout.levels()[l].kind == LevelKind::loose_compressed;
    packed = check_segments(arrays.levels[l].positions, loose, count, l) && packed;
  }
  if (!packed) {
    if (!options.copy) refuse_to_copy("a loose level's segments have gaps or are out of order");
    const Arrays tight = repack(layout, arrays.levels, levels, values);
    return adopt_levels(layout, views_of(tight), tight.values, options);
  }

  for (int l = 0; l < layout.level_count(); ++l) {
    const std::optional<ArrayView>& coordinates = levels[l].coordinates;
    if (!coordinates) continue;
    const int bits = layout.packed_bits(l);
    const std::int64_t size = layout.level_sizes()[l];
    arrays.levels[l].coordinates =
        adopt_indices(*coordinates, bits == 0 ? size : 256, layout.coordinate_dtype(l),
                      pins.coordinates != 0, name_of("coordinates", l), options);
    if (bits != 0) check_packed(arrays.levels[l].coordinates, bits, values.size(), size);
  }
  if (!options.copy && values.stride() != 1) refuse_to_copy("the values are not contiguous");
  arrays.values = options.copy ? cast_array(values, values.dtype()) : borrow(values, options.owner);
  check_blocks(layout, arrays);
  return arrays;
}

void check_stored_lengths(const Layout& layout, const Arrays& arrays) {
  for (const LevelArrays& level : arrays.levels) {
    for (const Array& indices : {level.positions, level.coordinates}) {
      if (indices && indices.dtype() != index_dtype_of_width(itemsize(indices.dtype()))) {
        throw InvalidArgument("indices are never stored as ", indices.dtype());
      }
    }
  }
  check_lengths(layout, views_of(arrays), arrays.values);
}

void check_stored(const Layout& layout, const Arrays& arrays) {
  check_stored_lengths(layout, arrays);
  adopt_levels(layout, views_of(arrays), arrays.values, {.copy = false});
  if (!is_canonical(layout, arrays)) throw InvalidArgument("the coordinates are not in order");
}

void refuse_to_copy(std::string_view reason) {
  throw InvalidArgument("the arrays cannot be borrowed, because ", reason,
                        "; leave copying on to have that put right");
}

bool is_canonical(const Layout& layout, const Arrays& arrays) {
  return std::ranges::all_of(stages_of(layout), [&](const Stage& stage) {
    const auto levels = std::span(arrays.levels).first(stage.end_level);
    if (layout.levels()[stage.level].kind == LevelKind::compressed &&
        stage.end_level == stage.level + 1) {
      return rises_within_segments(levels.back().positions, levels.back().coordinates);
    }
    return stage.is_dense || observe_order(StoredEntries(layout, levels, {})).is_canonical;
  });
}

}  // namespace fibril::cpu

#ifdef FIBRIL_CHECK_RESULTS
void fibril::assert_canonical(const Tensor& tensor) {
  const TensorState& state = TensorState::of(tensor);
  if (state.mapped || is_on_gpu(tensor)) return;
  try {
    cpu::check_stored(state.layout, {state.levels(), tensor.storage().values()});
  } catch (const std::logic_error& error) {
    std::fprintf(stderr, "A kernel made a tensor that is not canonical: %s\n", error.what());
    std::abort();
  }
}
#endif
