// The innermost loops of a merge. Each runs on one thread, over a batch that stays in cache.
#pragma once

#include <cstring>

#include "core/dtype.h"
#include "cpu/kernels/indices.h"

namespace fibril::fibers {

/// A value of any dtype as an integer, so that the compiler can select values without a branch.
template <std::size_t Size>
using Word =
    std::conditional_t<Size <= 2, std::conditional_t<Size == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Size == 4, std::uint32_t,
                                          std::conditional_t<Size == 8, std::uint64_t, UInt128>>>;

/// One side's entries within a batch. Positions are counted from the batch's first entry.
template <class Key, class Value>
struct SideBatch {
  const Index32* starts;
  const Key* keys;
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
  either,  ///< The cells that either side stores.
  both,    ///< Only the cells that both sides store.
  /// As `either`, but where the right side stores nothing it takes the left side's value.
  over_left,
};

/// Lists the merged entries of a batch: their keys, and beside them each side's values.
template <class Key, class Value, Merged Cells>
struct BatchMerger {
  static constexpr bool only_shared = Cells == Merged::both;
  static constexpr std::int64_t worth_halving = 64;
  /// Where under one entry in this many is the shorter run's, the branches are easy to predict.
  static constexpr std::int64_t lopsided = 8;

  SideBatch<Key, Value> a;
  SideBatch<Key, Value> b;
  Key* keys;
  Value* left;
  Value* right;

  /// Merges `fibers` fibers, and sets ends[f] to the end of fiber f among the merged entries.
  [[gnu::noinline]] void run(std::int64_t fibers, Index32* ends) const {
    const BatchMerger own = *this;  // A local copy stays in registers, since no write can alias it.
    const bool has_branches = is_regular(a.starts, fibers) && is_regular(b.starts, fibers);
    for (std::int64_t fiber = 0, count = 0; fiber < fibers; ++fiber) {
      const Range i{own.a.starts[fiber], own.a.starts[fiber + 1]};
      const Range j{own.b.starts[fiber], own.b.starts[fiber + 1]};
      const std::int64_t shorter = std::min(i.size(), j.size());
      if (has_branches || i.size() + j.size() > lopsided * shorter) {
        count = own.merge_by_branches(i, j, count);
      } else if (shorter < worth_halving) {
        count = own.merge_without_branches({i, j, count});
      } else {
        count = merge_by_halves(i, j, count);
      }
      ends[fiber] = static_cast<Index32>(count);
    }
  }

  void list(std::int64_t place, Key key, Value from_left, Value from_right) const {
    keys[place] = key;
    left[place] = from_left;
    right[place] = from_right;
  }

  Value absent_right(std::int64_t i) const { return Cells == Merged::over_left ? a[i] : b.fill; }

  std::int64_t merge_by_branches(Range in_a, Range in_b, std::int64_t count) const {
    std::int64_t i = in_a.begin;
    std::int64_t j = in_b.begin;
    while (i < in_a.end && j < in_b.end) {
      const Key x = a.keys[i];
      const Key y = b.keys[j];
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

  /// What is left of two runs of entries, and where their next merged entry goes.
  struct Cursor {
    Range i;
    Range j;
    std::int64_t place;

    std::int64_t sure_steps() const { return std::min(i.size(), j.size()); }
  };

  void step(Cursor& at) const {
    const auto either = []<class T>(bool is_first, T first, T second) {
      return static_cast<T>(second ^ ((first ^ second) & -static_cast<T>(is_first)));
    };
    const std::int64_t i = at.i.begin;
    const std::int64_t j = at.j.begin;
    const bool takes_left = a.keys[i] <= b.keys[j];
    const bool takes_right = b.keys[j] <= a.keys[i];
    if constexpr (only_shared) {
      list(at.place, a.keys[i], a[i], b[j]);
      at.place += int{takes_left} & int{takes_right};
    } else {
      const Key lower = sizeof(Key) <= 8 ? std::min(a.keys[i], b.keys[j])
                                         : either(takes_left, a.keys[i], b.keys[j]);
      list(at.place++, lower, either(takes_left, a[i], a.fill),
           either(takes_right, b[j], absent_right(i)));
    }
    at.i.begin += takes_left;
    at.j.begin += takes_right;
  }

  std::int64_t merge_without_branches(Cursor at) const {
    while (at.i.begin < at.i.end && at.j.begin < at.j.end) step(at);
    return only_shared ? at.place : merge_by_branches(at.i, at.j, at.place);
  }

  /// Merges two long runs. Each step of a merge depends on the step before, so the lower and upper
  /// halves are merged in alternation. The upper half is written where it would start if no cell
  /// were shared, and is then moved down.
  [[gnu::noinline]] std::int64_t merge_by_halves(Range in_a, Range in_b, std::int64_t count) const {
    const BatchMerger own = *this;
    const std::int64_t i = in_a.begin + (in_a.size() / 2);
    const std::int64_t j =
        std::lower_bound(b.keys + in_b.begin, b.keys + in_b.end, a.keys[i]) - b.keys;
    Cursor lower{{in_a.begin, i}, {in_b.begin, j}, count};
    const std::int64_t middle = count + lower.i.size() + lower.j.size();
    Cursor upper{{i, in_a.end}, {j, in_b.end}, middle};
    while (std::int64_t steps = std::min(lower.sure_steps(), upper.sure_steps())) {
      for (; steps > 0; --steps) {
        own.step(lower);
        own.step(upper);
      }
    }
    count = own.merge_without_branches(lower);
    const std::int64_t moved = own.merge_without_branches(upper) - middle;
    std::memmove(keys + count, keys + middle, moved * sizeof(Key));
    for (Value* side : {left, right})
      std::memmove(side + count, side + middle, moved * sizeof(Value));
    return count + moved;
  }
};

}  // namespace fibril::fibers
