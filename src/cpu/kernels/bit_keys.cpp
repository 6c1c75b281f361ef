#include "cpu/kernels/bit_keys.h"

#include <bit>
#include <cstring>

#include "cpu/simd/vectorized.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

// A key of 16 bytes is written as two words, so that the loops vectorise, but is compared as one
// 128-bit integer.
static_assert(std::endian::native == std::endian::little);
using KeyWord [[gnu::may_alias]] = std::uint64_t;

/// Where a coordinate lies in a key of one or two words. It may straddle them.
struct BitField {
  int shift = 0;
  int bits = 0;

  std::uint64_t mask() const { return (std::uint64_t{1} << bits) - 1; }

  template <class Index>
  void write(const Index* from, std::int64_t count, int words, KeyWord* keys) const {
    if (words == 1) {
      for (std::int64_t k = 0; k < count; ++k)
        keys[k] |= static_cast<std::uint64_t>(from[k]) << shift;
    } else if (shift >= 64) {
      for (std::int64_t k = 0; k < count; ++k) {
        keys[(2 * k) + 1] |= static_cast<std::uint64_t>(from[k]) << (shift - 64);
      }
    } else {
      for (std::int64_t k = 0; k < count; ++k) {
        keys[2 * k] |= static_cast<std::uint64_t>(from[k]) << shift;
        keys[(2 * k) + 1] |= static_cast<std::uint64_t>(from[k]) >> 1 >> (63 - shift);
      }
    }
  }

  template <class Index>
  void read(const KeyWord* keys, std::int64_t count, int words, Index* to) const {
    if (words == 1) {
      for (std::int64_t k = 0; k < count; ++k) to[k] = (keys[k] >> shift) & mask();
    } else if (shift >= 64) {
      for (std::int64_t k = 0; k < count; ++k) to[k] = (keys[(2 * k) + 1] >> (shift - 64)) & mask();
    } else {
      for (std::int64_t k = 0; k < count; ++k) {
        to[k] = ((keys[2 * k] >> shift) | (keys[(2 * k) + 1] << 1 << (63 - shift))) & mask();
      }
    }
  }
};

/// Calls `visit(level, its field)`, from the last level up.
template <class Visit>
void for_fields(std::span<const std::int64_t> sizes, Visit visit) {
  BitField field;
  for (std::size_t level = sizes.size(); level-- > 0;) {
    field = {field.shift + field.bits, coordinate_bits(sizes[level])};
    visit(level, field);
  }
}

Dtype dtype_of_keys(std::span<const std::int64_t> sizes) {
  if (sizes.size() == 1) return index_dtype(sizes[0]);
  int bits = 0;
  for (const std::int64_t size : sizes) bits += coordinate_bits(size);
  return bits <= tuning.key_bits ? Dtype::int64 : Dtype::complex128;
}

}  // namespace

BitKeys::BitKeys(std::span<const std::int64_t> sizes)
    : sizes_(sizes), dtype_(dtype_of_keys(sizes)) {}

UInt128 BitKeys::key_at(std::span<const Array> columns, std::int64_t entry) const {
  UInt128 key = 0;
  for_fields(sizes_, [&](std::size_t level, BitField field) {
    key |= static_cast<UInt128>(Indices(columns[level])[entry]) << field.shift;
  });
  return key;
}

const void* BitKeys::pack(std::span<const Array> columns, Range entries, Buffer& room) const {
  if (sizes_.size() == 1) return read_as(dtype_, columns[0], entries, room);
  const std::int64_t count = entries.size();
  if (room.size() <= count) room = Buffer(dtype_, (2 * count) + 1);
  std::memset(room.at(0), 0, count * room.width());
  for_fields(sizes_, [&](std::size_t level, BitField field) {
    (Indices(columns[level]) + entries.begin).visit([&](const auto* from) {
      cpu::vectorized([=, words = room.width() / 8, keys = room.at(0)] {
        BitField(field).write(from, count, words, reinterpret_cast<KeyWord*>(keys));
      });
    });
  });
  return room.at(0);
}

void BitKeys::unpack(const Buffer& keys, std::span<const Buffer> columns, Range places) const {
  for_fields(sizes_, [&](std::size_t level, BitField field) {
    (MutableIndices(columns[level]) + places.begin).visit([&](auto* to) {
      cpu::vectorized([=, words = keys.width() / 8, from = keys.at(0)] {
        BitField(field).read(reinterpret_cast<const KeyWord*>(from), places.size(), words, to);
      });
    });
  });
}

}  // namespace fibril::fibers
