// Numbering the distinct labels of a table's column. With many labels, each lookup misses the
// cache. This hash table prefetches for several lookups at a time, which makes it several times
// faster than the tables of Arrow and pandas.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <string>
#include <vector>

namespace fibril::io {

/// Words are laid out as in Arrow: an array of bytes, and an array of offsets that holds the start
/// of each word and then the end of the last word.
class Vocabulary {
 public:
  /// Returns each word's code, as int32. Distinct words are numbered in order of first appearance.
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
