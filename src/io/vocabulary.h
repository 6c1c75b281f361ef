// Numbering the distinct labels of a table's column. With many of them a lookup is two cache
// misses, so this fetches for several at a time, and is several times faster than Arrow's or
// pandas' tables.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fibril::io {

/// Words are laid out as in Arrow: uint8 bytes, and the offsets at which each starts and the last
/// ends.
class Vocabulary {
 public:
  /// Each word's code, as int32. Codes count the distinct words in the order of their arrival.
  Array add(ArrayView offsets, ArrayView bytes);

  /// The offsets, as int64, and the bytes of the distinct words.
  std::pair<Array, Array> words() const;

 private:
  struct Record {
    std::int32_t code;
    std::uint32_t length;
  };

  /// The place of a word's record, above the top bits of its hash. Zero is an empty slot.
  using Slot = std::uint64_t;
  static constexpr int tag_bits = 20;
  static Slot slot_of(std::size_t place, std::uint64_t hash) {
    return (place << tag_bits) | (hash >> (64 - tag_bits));
  }

  std::int32_t code_of(std::string_view word, std::uint64_t hash);
  Slot& slot_for(std::string_view word, std::uint64_t hash);
  void grow();

  Record record_at(std::size_t place) const;
  std::string_view word_at(std::size_t place) const;
  std::size_t first_slot(std::uint64_t hash) const { return hash & (slots_.size() - 1); }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::string records_ = " ";  // Each is followed by its word. None is at place 0.
  std::int32_t count_ = 0;
};

}  // namespace fibril::io
