#include "cpu/layout/entries/entries.h"

#include <cstring>

#include "core/layout.h"
#include "core/shape.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {

std::vector<int> widths_for(std::span<const std::int64_t> extents) {
  std::vector<int> widths(extents.size());
  std::ranges::transform(extents, widths.begin(),
                         [](std::int64_t extent) { return itemsize(index_dtype(extent)); });
  return widths;
}

Tile::Tile(const Entries& entries)
    : reader_(entries.reader()),
      columns_(entries.column_count()),
      dtype_(entries.dtype()),
      scratch_(entries.column_count() + 2, entries.size()) {  // Values take up to two columns.
  for (int column = 0; column < entries.column_count(); ++column) {
    columns_[column].width = entries.width(column);
  }
}

void Tile::want_first(int count) {
  for (int column = 0; column < count; ++column) want(column);
}

const void* Tile::values_as(Dtype dtype, Range range, void* room) {
  if (dtype == dtype_) return values(range);
  cast_elements({dtype_, values(range), range.size()}, {0, range.size()}, dtype, room);
  return room;
}

void Tile::copy_values(Range range, void* to) {
  const void* from = reader_->values(range, to);
  if (from != to) std::memcpy(to, from, range.size() * itemsize(dtype_));
}

void copy_entries(const Entries& entries, std::span<const Buffer> columns, const Buffer& values,
                  std::int64_t at) {
  for_each_part(entries.size(), [&](Range part) {
    Tile tile(entries);
    for_each_tile(part, [&](Range range) {
      const std::int64_t place = at + range.begin;
      for (int c = 0; c < std::ssize(columns); ++c) {
        if (columns[c].width() == entries.width(c)) {
          tile.want(c, columns[c].at(place));
        } else if (columns[c]) {
          tile.want(c);
        }
      }
      tile.read(range);
      for (int c = 0; c < std::ssize(columns); ++c) {
        if (!columns[c]) continue;
        copy_indices(tile[c].data, tile[c].width, columns[c].at(place), columns[c].width(),
                     range.size());
      }
      if (values) tile.copy_values(range, values.at(place));
    });
  });
}

std::vector<Array> collect_columns(const Entries& entries) {
  return collect_columns(entries, all_axes(entries.column_count()));
}

std::vector<Array> collect_columns(const Entries& entries, const std::vector<int>& wanted) {
  std::vector<Array> columns;
  std::int64_t bytes_per_entry = 0;
  for (const int c : wanted) {
    if (!columns.emplace_back(entries.shared_column(c))) bytes_per_entry += entries.width(c);
  }
  if (bytes_per_entry == 0) return columns;
  require_memory(Natural(entries.size()) * bytes_per_entry, "listing the coordinates");
  std::vector<Buffer> fresh(entries.column_count());
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    if (columns[k]) continue;
    fresh[wanted[k]] = Buffer(index_dtype_of_width(entries.width(wanted[k])), entries.size());
    columns[k] = fresh[wanted[k]].array();
  }
  copy_entries(entries, fresh, {});
  return columns;
}

Array collect_values(const Entries& entries) {
  if (Array shared = entries.shared_values()) return shared;
  const Buffer values(entries.dtype(), entries.size());
  copy_entries(entries, {}, values);
  return values.array();
}

}  // namespace fibril::cpu
