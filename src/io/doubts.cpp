#include "io/doubts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace fibril::io {
namespace {

/// Whether the rows from `first` on lie inside the shape.
bool lie_inside(const Rows& rows, std::int64_t first, const Shape& shape) {
  cpu::Tile tile(rows);
  tile.want_first(rows.column_count());
  bool inside = true;
  for_each_tile({first, rows.size()}, [&](Range range) {
    if (!inside) return;
    tile.read(range);
    for (int axis = 0; axis < rows.column_count(); ++axis) {
      for (std::int64_t i = 0; i < range.size(); ++i) {
        if (std::cmp_greater_equal(tile[axis][i], shape[axis])) inside = false;
      }
    }
  });
  return inside;
}

}  // namespace

bool names_ends_of_edge(const Fields& lowercase_names) {
  using Ends = std::pair<std::string_view, std::string_view>;
  static constexpr auto known = std::to_array<Ends>({{"from", "to"},
                                                     {"source", "target"},
                                                     {"source", "destination"},
                                                     {"src", "dst"},
                                                     {"src", "dest"},
                                                     {"node1", "node2"},
                                                     {"head", "tail"},
                                                     {"subject", "object"},
                                                     {"row", "col"},
                                                     {"row", "column"},
                                                     {"i", "j"},
                                                     {"u", "v"}});
  if (lowercase_names.size() < 2) return false;
  const std::string_view first = lowercase_names.front();
  const std::string_view last = lowercase_names.back();
  // The two may have the same ending, as FromNodeId and ToNodeId do.
  return std::ranges::any_of(known, [&](const Ends& ends) {
    return first.starts_with(ends.first) && last.starts_with(ends.second) &&
           first.substr(ends.first.size()) == last.substr(ends.second.size());
  });
}

bool has_only_whole_values(const Rows& rows) {
  cpu::Tile tile(rows);
  const cpu::Scratch scratch(1, rows.size());
  bool whole = true;
  for_each_tile({0, rows.size()}, [&](Range range) {
    if (!whole) return;
    const auto* values =
        static_cast<const double*>(tile.values_as(Dtype::float64, range, scratch.column(0)));
    whole = std::all_of(values, values + range.size(), [](double value) {
      return value >= 0 && std::isfinite(value) && value == std::floor(value);
    });
  });
  return whole;
}

bool bears_out(const TextInput& input, const RowFormat& format, const Rows& rows,
               const HeaderClaim& claim) {
  std::int64_t found = rows.size() - claim.header_rows;
  if (input.part() == nullptr) {
    return found == claim.count && lie_inside(rows, claim.header_rows, claim.shape);
  }
  if (!lie_inside(rows, claim.header_rows, claim.shape)) return false;
  const std::int64_t step = std::max(input.part()->bytes.size(), tuning.text_chunk);
  for (std::int64_t begin = input.part()->bytes.end;
       begin < input.file_size() && found <= claim.count; begin += step) {
    Part part{.bytes = {begin, begin + step}};
    TextInput later(input, &part);
    const Rows more = Rows::read(later, {}, format, {});
    if (!lie_inside(more, 0, claim.shape)) return false;
    found += more.size();
  }
  return found == claim.count;
}

}  // namespace fibril::io
