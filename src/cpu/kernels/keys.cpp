#include "cpu/kernels/keys.h"

#include <cstring>

#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {

Keys::Keys(std::vector<Array> columns, Shape strides)
    : columns_(std::move(columns)), strides_(std::move(strides)) {
  if (columns_.size() == 1) return;  // `read` casts a single column a tile at a time.
  for (Array& column : columns_) column = at_least_32_bits(column);
}

const void* Keys::read(Dtype dtype, Range entries, Buffer& room) const {
  if (columns_.size() == 1) return read_as(dtype, columns_[0], entries, room);
  const std::int64_t count = entries.size();
  if (!room || room.size() < 2 * count) room = Buffer(Dtype::int64, (3 * count) + 1);
  std::vector<cpu::Column> tile;
  for (const Array& column : columns_) {
    tile.push_back({itemsize(column.dtype()), address_of(column, entries.begin)});
  }
  cpu::flatten(tile, strides_, room.data<std::int64_t>(), count);
  if (dtype == Dtype::int64) return room.at(0);
  cpu::copy_indices(room.at(0), 8, room.at(count), 4, count);
  return room.at(count);
}

Array Keys::all(Dtype dtype) const {
  if (columns_.size() == 1) return cpu::as_dtype(columns_[0], dtype);
  const Buffer keys(dtype, columns_[0].size());
  for_each_part(keys.size(), [&](Range part) {
    Buffer room;
    for_each_tile(part, [&](Range tile) {
      std::memcpy(keys.at(tile.begin), read(dtype, tile, room), tile.size() * keys.width());
    });
  });
  return keys.array();
}

}  // namespace fibril::fibers
