// Interleaving two runs of elements.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "cpu/simd/columns.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {

/// Picks elements from two runs. Laid end to end in cache, they need no branch and no second
/// address, and their cache misses become sequential reads.
class Picker {
 public:
  /// For a sequence of `count` items. Each run is at most a tile long.
  explicit Picker(std::int64_t count) : places_(1, count, 2), runs_(2, tuning.tile, 16) {}

  /// `place(move)` counts through the first run, and on through the second.
  template <class Move, class Place>
  void aim(std::span<const Move> moves, Place place) {
    count_ = std::ssize(moves);
    vectorized([=, places = places_.column<std::uint16_t>(0)] {
      for (std::size_t i = 0; i < moves.size(); ++i) {
        places[i] = static_cast<std::uint16_t>(place(moves[i]));
      }
    });
  }

  void pick(const void* first, std::int64_t first_count, const void* second,
            std::int64_t second_count, void* to, int width) const {
    visit_width(width, [&](auto size) {
      using Element = std::array<std::byte, size>;
      auto* both = runs_.column<Element>(0);
      std::copy_n(static_cast<const Element*>(first), first_count, both);
      std::copy_n(static_cast<const Element*>(second), second_count, both + first_count);
      const auto* places = places_.column<std::uint16_t>(0);
      auto* out = static_cast<Element*>(to);
#pragma GCC unroll 4
      for (std::int64_t i = 0, count = count_; i < count; ++i) out[i] = both[places[i]];
    });
  }

 private:
  Scratch places_;
  Scratch runs_;
  std::int64_t count_ = 0;
};

}  // namespace fibril::cpu
