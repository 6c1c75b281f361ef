// Numbering the distinct labels of a table's column. With many of them a lookup misses the cache,
// so this fetches for several at a time, and is several times faster than Arrow's or pandas'
// tables.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <string>
#include <vector>

namespace fibril::io {

/// Words are laid out as in Arrow: their bytes, and the offsets at which each starts and the last
/// ends.
class Vocabulary {
 public:
  /// Each word's code, as int32. Codes count the distinct words in the order of their arrival.
  Array add(ArrayView offsets, ArrayView bytes);

  /// The distinct words so far.
  const std::vector<std::int64_t>& offsets() const { return offsets_; }
  const std::string& bytes() const { return bytes_; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = -1;  ///< Negative while the slot is empty.
  };

  Slot& slot_at(std::size_t place) { return slots_[place & (slots_.size() - 1)]; }
  std::int32_t code_of(std::string_view word, std::uint32_t hash);
  void grow();

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::vector<std::int64_t> offsets_{0};
  std::string bytes_;
};

}  // namespace fibril::io
