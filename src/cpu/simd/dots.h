// Dot products of a few pairs of rows. Their sums advance side by side, so that none waits for an
// addition, and share the work of adding up a register's lanes.
//
// Terms are added in turn to 64 bytes of partial totals, whatever the registers' size. The upper
// half of the totals is then added to the lower half until four are left. After each halving, the
// totals take one more term each if enough terms remain. The last four totals are added in pairs,
// and any remaining terms are added one by one.
#pragma once

#include <array>
#include <tuple>

#include "cpu/simd/strip.h"
#include "functions/sums.h"

namespace fibril::cpu {

inline constexpr int dots_together = 4;

template <class T>
using FewRows = std::array<const T*, dots_together>;

/// `Bytes` is the size of the machine's registers.
template <std::floating_point Sum, class Left, class Right, int Bytes>
class Dots {
 public:
  Dots(FewRows<Left> left, FewRows<Right> right, std::int64_t length)
      : left_(left), right_(right), length_(length) {}

  void add_to(Sum* sums) {
    constexpr int count = 64 / sizeof(Sum);
    Totals<count> totals{};
    // Within one fiber of a mask, all pairs have the same left row, which is then loaded only once.
    if (left_[0] == left_[1] && left_[0] == left_[2] && left_[0] == left_[3]) {
      while (length_ - done_ >= count) deal<count>(totals, [&](int) { return left_[0]; });
    } else {
      while (length_ - done_ >= count) deal<count>(totals, [&](int e) { return left_[e]; });
    }
    Four dots;
    add_up<count>(totals, dots);
#pragma GCC unroll 1
    for (std::int64_t k = done_; k < length_; ++k) {
      dots += Four{left_[0][k], left_[1][k], left_[2][k], left_[3][k]} *
              Four{right_[0][k], right_[1][k], right_[2][k], right_[3][k]};
    }
    Four before;
    load_lanes<Sum>(sums, before);
    dots += before;
    std::memcpy(sums, &dots, sizeof(Four));
  }

 private:
  using Four = Register<Sum, 4>::Type;

  template <int Count>
  static constexpr int lanes = std::min<int>(Count, std::max(Bytes, 32) / sizeof(Sum));
  template <int Count>
  using Round = Strip<Sum, lanes<Count>, Count / lanes<Count>, (Bytes > 16)>;
  template <int Count>
  using Totals = std::array<typename Round<Count>::Cells, dots_together>;

  template <int Count, class LeftRow>
  void deal(Totals<Count>& totals, LeftRow left) {
    // Fusing is safe: the product of two floats is exact as a double, and float32 sums do not
    // promise exact bits.
    constexpr bool may_fuse = std::same_as<Left, float>;
    const Round<Count> round(Count);
    unrolled<dots_together>([&](int e) {
      Round<Count>::template add_product<may_fuse>(totals[e], round.load(left(e) + done_),
                                                   round.load(right_[e] + done_));
    });
    done_ += Count;
  }

  template <int Count>
  void add_up(const Totals<Count>& totals, Four& dots) {
    if constexpr (Count == 4) {
      const auto& [a, b, c, d] = std::tie(totals[0].registers[0], totals[1].registers[0],
                                          totals[2].registers[0], totals[3].registers[0]);
      const Four ab = Four{a[0], b[0], a[2], b[2]} + Four{a[1], b[1], a[3], b[3]};
      const Four cd = Four{c[0], d[0], c[2], d[2]} + Four{c[1], d[1], c[3], d[3]};
      dots = Four{ab[0], ab[1], cd[0], cd[1]} + Four{ab[2], ab[3], cd[2], cd[3]};
    } else {
      constexpr int half = Count / 2;
      Totals<half> folded;
      unrolled<dots_together>([&](int e) {
        typename Round<half>::Cells halves[2];
        std::memcpy(halves, &totals[e], sizeof(halves));
        folded[e] = halves[0] += halves[1];
      });
      if (length_ - done_ >= half) deal<half>(folded, [&](int e) { return left_[e]; });
      add_up<half>(folded, dots);
    }
  }

  FewRows<Left> left_;
  FewRows<Right> right_;
  std::int64_t length_;
  std::int64_t done_ = 0;
};

/// Adds the dot product of each pair of rows to its sum.
template <int Bytes, class Sum, class Left, class Right>
void add_dots(FewRows<Left> left, FewRows<Right> right, std::int64_t length, Sum* sums) {
  if constexpr (std::floating_point<Sum>) {
    Dots<Sum, Left, Right, Bytes>(left, right, length).add_to(sums);
  } else {
    for (int e = 0; e < dots_together; ++e) {
      sums[e] +=
          sum_of<Sum>(0, length, [&](std::int64_t k) { return times(left[e][k], right[e][k]); });
    }
  }
}

}  // namespace fibril::cpu
