// Packing an entry's coordinates into sort keys.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fibril {

/// Where one level's coordinate lies in the key.
struct KeyField {
  int word = 0;
  int shift = 0;
  int bits = 0;

  std::uint64_t mask() const { return (std::uint64_t{1} << bits) - 1; }
};

struct KeyWord {
  int bits = 0;

  /// The bits from `lowest_sorted_bit` up take part in the sort. The rest only ride along.
  int lowest_sorted_bit = 0;

  int width() const { return bits <= 32 ? 4 : 8; }
  int sorted_bits() const { return bits - lowest_sorted_bit; }
};

/// A key of any length, as one or more words, most significant first. No field straddles two words.
struct KeyLayout {
  std::vector<KeyField> fields;
  std::vector<KeyWord> words;

  int sorted_bits() const;
};

/// The key for levels of these sizes, of which the first `sorted_levels` are to be sorted on.
KeyLayout plan_keys(std::span<const std::int64_t> level_sizes, int sorted_levels);

}  // namespace fibril
