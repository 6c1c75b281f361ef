// The innermost loops of a merge. Each runs on one thread, over a batch that stays in cache.
#pragma once

#include <cstring>

#include "core/dtype.h"
#include "cpu/kernels/indices.h"

namespace fibril::fibers {

/// A value of any dtype as an integer, which the compiler can choose without a branch.
template <std::size_t Size>
using Word =
    std::conditional_t<Size <= 2, std::conditional_t<Size == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Size == 4, std::uint32_t,
                                          std::conditional_t<Size == 8, std::uint64_t, UInt128>>>;

/// One side's entries within a batch, which are counted from its first.
template <class Index, class Value>
struct SideBatch {
  const Index32* starts;
  const Index* keys;
  const std::byte* values;
  Value fill;

  Value operator[](std::int64_t entry) const {
    Value value;
    std::memcpy(&value, values + (entry * sizeof(Value)), sizeof(Value));
    return value;
  }
};

/// Whether fibers mostly repeat the lengths of those before them, as in a mesh. The processor then
/// learns the branches of a merge, and is faster with them than without.
inline bool is_regular(const Index32* starts, std::int64_t fibers) {
  const std::int64_t count = std::min<std::int64_t>(fibers - 1, 32);
  std::int64_t repeats = 0;
  for (std::int64_t k = 0; k < count; ++k)
    repeats += 2 * starts[k + 1] == starts[k] + starts[k + 2] ? 1 : 0;
  return 2 * repeats > count;
}

enum class Merged : std::uint8_t {
  either,     ///< The cells that either side stores.
  both,       ///< Only those that both do.
  over_left,  ///< As `either`, but the right side shows the left's value where it stores nothing.
};

/// Lists the merged entries of a batch: their keys, and beside them each side's values.
template <class Index, class Value, Merged Cells>
struct BatchMerger {
  static constexpr bool only_shared = Cells == Merged::both;

  SideBatch<Index, Value> a;
  SideBatch<Index, Value> b;
  Index* keys;
  Value* left;
  Value* right;

  /// Sets where each of so many fibers ends among the merged entries.
  [[gnu::noinline]] void run(std::int64_t fibers, Index32* ends) const {
    const BatchMerger own = *this;  // In registers, where no write can change it.
    const bool has_branches = is_regular(a.starts, fibers) && is_regular(b.starts, fibers);
    for (std::int64_t fiber = 0, count = 0; fiber < fibers; ++fiber) {
      const Range i{own.a.starts[fiber], own.a.starts[fiber + 1]};
      const Range j{own.b.starts[fiber], own.b.starts[fiber + 1]};
      count = has_branches ? own.merge_by_branches(i, j, count)
                           : own.merge_without_branches(i, j, count);
      ends[fiber] = static_cast<Index32>(count);
    }
  }

  void list(std::int64_t place, Index key, Value from_left, Value from_right) const {
    keys[place] = key;
    left[place] = from_left;
    right[place] = from_right;
  }

  Value absent_right(std::int64_t i) const { return Cells == Merged::over_left ? a[i] : b.fill; }

  std::int64_t merge_by_branches(Range in_a, Range in_b, std::int64_t count) const {
    std::int64_t i = in_a.begin;
    std::int64_t j = in_b.begin;
    while (i < in_a.end && j < in_b.end) {
      const Index x = a.keys[i];
      const Index y = b.keys[j];
      if (x == y) {
        list(count++, x, a[i++], b[j++]);
      } else if (x < y) {
        if (!only_shared) list(count++, x, a[i], absent_right(i));
        ++i;
      } else {
        if (!only_shared) list(count++, y, a.fill, b[j]);
        ++j;
      }
    }
    if (only_shared) return count;
    for (; i < in_a.end; ++i) list(count++, a.keys[i], a[i], absent_right(i));
    for (; j < in_b.end; ++j) list(count++, b.keys[j], a.fill, b[j]);
    return count;
  }

  std::int64_t merge_without_branches(Range in_a, Range in_b, std::int64_t count) const {
    std::int64_t i = in_a.begin;
    std::int64_t j = in_b.begin;
    const auto either = [](bool is_first, Value first, Value second) {
      return static_cast<Value>(second ^ ((first ^ second) & -static_cast<Value>(is_first)));
    };
    while (i < in_a.end && j < in_b.end) {
      const Index x = a.keys[i];
      const Index y = b.keys[j];
      if constexpr (only_shared) {
        list(count, x, a[i], b[j]);
        count += x == y;
      } else {
        list(count++, std::min(x, y), either(x <= y, a[i], a.fill),
             either(y <= x, b[j], absent_right(i)));
      }
      i += x <= y;
      j += y <= x;
    }
    return only_shared ? count : merge_by_branches({i, in_a.end}, {j, in_b.end}, count);
  }
};

}  // namespace fibril::fibers
