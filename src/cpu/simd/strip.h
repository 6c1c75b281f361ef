// A strip is some neighbouring columns of a dense row, held in vector registers. Products work on
// one strip at a time, so that their sums never leave the registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "core/numbers.h"
#include "cpu/simd/registers.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {

/// `Count` registers of `Lanes` sums each. The last register may overlap the one before it, so that
/// a strip of any width needs neither masks nor a second pass. The overlapping lanes compute the
/// same bits in both registers.
template <class Sum, int Lanes, int Count, bool CanFuse>
class Strip {
 public:
  using Vector = Register<Sum, Lanes>::Type;

  struct Cells {
    Vector registers[Count];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector type

    Cells& operator+=(const Cells& more) {
      unrolled<Count>([&](int k) { registers[k] += more.registers[k]; });
      return *this;
    }
  };

  static constexpr int bytes = Lanes * Count * sizeof(Sum);

  explicit Strip(std::int64_t width) : last_(Count == 1 ? 0 : width - Lanes) {}

  template <class Cell>
  Cells load(const Cell* row) const {
    Cells cells;
    unrolled<Count>([&](int k) { load_lanes<Sum>(row + offset(k), cells.registers[k]); });
    return cells;
  }

  void store(const Cells& cells, Sum* row) const {
    unrolled<Count>([&](int k) { store_lanes(cells.registers[k], row + offset(k)); });
  }

  /// Rounds each sum to a float.
  void store(const Cells& cells, float* row) const
    requires std::same_as<Sum, double>
  {
    unrolled<Count>([&](int k) {
      std::array<double, Lanes> sums;
      std::memcpy(sums.data(), &cells.registers[k], sizeof(Vector));
      unrolled<Lanes>([&](int lane) { row[offset(k) + lane] = static_cast<float>(sums[lane]); });
    });
  }

  /// Prefetches the strip of a row that starts on a cache line. This must be inlined, because GCC
  /// drops a call that does nothing but prefetch.
  template <class Cell>
  [[gnu::always_inline]] void prefetch_lines(const Cell* row) const {
    constexpr int cells_per_line = 64 / sizeof(Cell);
#pragma GCC unroll 8
    for (int cell = 0; cell < Lanes * Count; cell += cells_per_line) __builtin_prefetch(row + cell);
  }

  template <class Cell>
  [[gnu::always_inline]] void prefetch(const Cell* row) const {
    prefetch_lines(row);
    if constexpr (Lanes * Count > 1) __builtin_prefetch(row + offset(Count - 1) + Lanes - 1);
  }

  static Cells repeat(Sum value) {
    Cells cells;
    unrolled<Count>([&](int k) { spread(value, cells.registers[k]); });
    return cells;
  }

  static void multiply(Cells& cells, const Cells& by) {
    unrolled<Count>(
        [&](int k) { cells.registers[k] = times(cells.registers[k], by.registers[k]); });
  }

  /// sums += a * b. A fused multiply-add skips one rounding, so it is only used if `MayFuse` is
  /// set.
  template <bool MayFuse>
  static void add_product(Cells& sums, const Cells& a, const Cells& b) {
    unrolled<Count>([&](int k) {
      if constexpr (MayFuse && CanFuse) {
        fuse(sums.registers[k], a.registers[k], b.registers[k]);
      } else {
        sums.registers[k] += times(a.registers[k], b.registers[k]);
      }
    });
  }

 private:
  std::int64_t offset(int k) const { return k + 1 < Count || Count == 1 ? k * Lanes : last_; }

  std::int64_t last_;
};

/// Chooses the strip for the next columns, among those that a kernel is compiled for. `Counts` are
/// the numbers of registers, falling to 1.
template <class Sum, int... Counts>
struct StripChooser {
  /// Runs `loop(strip)` on the first few of `width` columns, and returns how many it covered.
  template <class Loop>
  static std::int64_t run(std::int64_t width, const Loop& loop) {
    if constexpr (std::floating_point<Sum>) {
#ifdef __x86_64__
      if (width * sizeof(Sum) >= 64 && has_avx512())
        return fill<64, 64 / sizeof(Sum), Counts...>(width, loop);
      if (has_avx2()) return narrow<32, 32 / sizeof(Sum), Counts...>(width, loop);
#endif
      return narrow<16, 16 / sizeof(Sum), 4, 2, 1>(width, loop);
    } else {
#ifdef __x86_64__
      constexpr int lanes = 32 / sizeof(Sum);
      if constexpr (std::integral<Sum>) {  // AVX2 has no product of 64-bit integers.
        if (width >= 2 * lanes && has_avx512()) return fill<64, 2 * lanes, 2, 1>(width, loop);
      }
      if (width >= lanes && has_avx2()) return fill<32, lanes, 4, 2, 1>(width, loop);
#endif
      return fill<16, 1, 2, 1>(width, loop);
    }
  }

 private:
  /// Takes the widest registers that the columns fill.
  template <int Machine, int Lanes, int... Some, class Loop>
  static std::int64_t narrow(std::int64_t width, const Loop& loop) {
    if constexpr (Lanes == 1) {
      return fill<Machine, 1, 1>(width, loop);
    } else {
      return width >= Lanes ? fill<Machine, Lanes, Some...>(width, loop)
                            : narrow<Machine, Lanes / 2, 2, 1>(width, loop);
    }
  }

  /// Takes the most registers that the columns reach into.
  template <int Machine, int Lanes, int Count, int... Fewer, class Loop>
  static std::int64_t fill(std::int64_t width, const Loop& loop) {
    if constexpr (sizeof...(Fewer) > 0) {
      if (width <= (Count - 1) * Lanes) return fill<Machine, Lanes, Fewer...>(width, loop);
    }
    width = std::min<std::int64_t>(width, Count * Lanes);
    const auto on_strip = [loop, width] { loop(Strip<Sum, Lanes, Count, (Machine > 16)>(width)); };
#ifdef __x86_64__
    if constexpr (Machine == 64) with_avx512(on_strip);
    if constexpr (Machine == 32) with_avx2(on_strip);
#endif
    if constexpr (Machine == 16) with_any_processor(on_strip);
    return width;
  }
};

/// Calls `loop(strip, its first column)` for strips that cover `width` columns, compiled for the
/// best instruction set that this processor has. It should capture by value.
template <class Sum, int... Counts, class Loop>
void for_strips(std::int64_t width, const Loop& loop) {
  for (std::int64_t first = 0; first < width;) {
    first += StripChooser<Sum, Counts...>::run(width - first,
                                               [loop, first](auto strip) { loop(strip, first); });
  }
}

}  // namespace fibril::cpu
