#include "plan/keys.h"

#include "plan/arithmetic.h"

namespace fibril {

int KeyLayout::sorted_bits() const {
  int total = 0;
  for (const KeyWord& word : words) total += word.sorted_bits();
  return total;
}

KeyLayout plan_keys(std::span<const std::int64_t> level_sizes, int sorted_levels) {
  KeyLayout key{.fields = {}, .words = {KeyWord{}}};
  for (int level = 0; level < std::ssize(level_sizes); ++level) {
    const int bits = bits_below(level_sizes[level]);
    if (key.words.back().bits + bits > 64) key.words.emplace_back();
    const int word = static_cast<int>(key.words.size()) - 1;
    for (KeyField& above : key.fields) {
      if (above.word == word && above.bits > 0) above.shift += bits;
    }
    key.fields.push_back({.word = word, .shift = 0, .bits = bits});
    key.words.back().bits += bits;
    if (level >= sorted_levels) key.words.back().lowest_sorted_bit += bits;
  }
  return key;
}

}  // namespace fibril
