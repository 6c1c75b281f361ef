// Putting the entries of each fiber in order.
#pragma once

#include <vector>

#include "cpu/kernels/fibers.h"
#include "cpu/simd/registers.h"

namespace fibril::fibers {

/// Ranks the coordinates of one fiber at a time. Equal ones get the same rank, or consecutive ones.
class Ranker {
 public:
  /// The rank of each coordinate in sorted order. The result is valid until the next call.
  const Index32* rank(const Index32* coordinates, Index32 count) {
    if (std::ssize(ranks_) < count + burst) ranks_.resize(count + burst);
    if (count > most_to_compare) return rank_by_digits(coordinates, count);
    // Comparing every pair takes few vector instructions, and no branch that depends on the data.
    for (Index32 first = 0; first < count; first += burst) {
      std::array<Lanes, burst / lanes> own;
      std::array<Lanes, burst / lanes> lower{};
      cpu::unrolled<burst / lanes>(
          [&](int k) { cpu::load_lanes<Index32>(coordinates + first + (k * lanes), own[k]); });
      for (Index32 other = 0; other < count; ++other) {
        // A true comparison is -1.
        cpu::unrolled<burst / lanes>([&](int k) { lower[k] -= coordinates[other] < own[k]; });
      }
      cpu::unrolled<burst / lanes>([&](int k) {
        const Lanes some = lower[k];
        std::memcpy(ranks_.data() + first + (k * lanes), &some, sizeof(some));
      });
    }
    return ranks_.data();
  }

  /// `rank` reads this far past the last coordinate.
  static constexpr int overrun = burst;

  /// In a fiber of up to this many entries, equal coordinates get the same rank.
  static constexpr Index32 most_to_compare = 128;

 private:
  static constexpr int lanes = 8;
  using Lanes = cpu::Register<Index32, lanes>::Type;

  const Index32* rank_by_digits(const Index32* coordinates, Index32 count);

  std::vector<Index32> ranks_;
  std::vector<std::uint64_t> items_;
  std::vector<std::uint64_t> spare_;
};

/// Sorts each fiber by its coordinates, which must be int32 and distinct within the fiber. Nothing
/// else may share the fibers' arrays yet. O(fibers + entries).
void sort_in_place(const Fibers& fibers);

}  // namespace fibril::fibers
