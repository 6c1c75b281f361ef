// One fiber of a sparse product at a time, summed in a dense row (Gustavson, 1978).
#pragma once

#include <bit>

#include "core/numbers.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/sort.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {

/// Each thread has its own. It takes each fiber at most once, in `count` or in `sum`.
template <class Value, class Wide>
class ProductRow {
 public:
  ProductRow(const Fibers& left, const Fibers& right)
      : left_(left.narrow_pattern()),
        right_(right.narrow_pattern()),
        scales_(elements<Value>(left.values)),
        values_(elements<Value>(right.values)),
        crowding_length_((right.extent * right.count() / ((4 * right.entries()) + 1)) + 2),
        marks_(Buffer::zeroed(Dtype::int32, right.extent)),
        sums_(cpu::filled_buffer(unreached, right.extent)),
        columns_(Dtype::int32, right.extent + Ranker::overrun) {}

  /// The number of entries in a fiber of the product. O(its multiplications).
  Index32 count(std::int64_t fiber) {
    if (is_copy(fiber)) return right_.length(left_.inner[left_.starts[fiber]]);
    if (is_crowded(fiber)) {
      const Index32 length = sum(fiber);
      discard();
      return length;
    }
    Index32 length = 0;
    for_pairs<false>(fiber, [&, is_new = marker(fiber)](Index32 column, Wide /*term*/) {
      length += is_new(column);
    });
    return length;
  }

  /// Sums a fiber, and returns the number of its entries. `write` or `discard` must follow.
  /// O(its multiplications).
  Index32 sum(std::int64_t fiber) {
    if (is_copy(fiber)) return count(fiber);
    Wide* sums = sums_.data<Wide>();
    auto* next = columns_.data<Index32>();
    if (is_crowded(fiber)) {
      for_pairs<true>(fiber, [sums](Index32 column, Wide term) { sums[column] += term; });
      for (Index32 column = 0, end = sums_.size(); column < end; ++column) {
        *next = column;
        next += is_reached(sums[column]) ? 1 : 0;
      }
    } else {
      for_pairs<true>(fiber, [&next, sums, is_new = marker(fiber)](Index32 column, Wide term) {
        *next = column;
        next += is_new(column);
        sums[column] += term;
      });
    }
    return static_cast<Index32>(next - columns_.data<Index32>());
  }

  /// Writes the entries of the fiber that was summed last, in order.
  void write(std::int64_t fiber, Index32 length, NarrowOutput<Value> to) {
    if (is_copy(fiber)) {
      return for_pairs<true>(fiber, [&to](Index32 column, Wide term) {
        *to.inner++ = column;
        *to.values++ = static_cast<Value>(term);
      });
    }
    const auto* columns = columns_.data<Index32>();
    const auto move = [=, sums = sums_.data<Wide>()](Index32 k, Index32 place) {
      to.inner[place] = columns[k];
      to.values[place] = static_cast<Value>(std::exchange(sums[columns[k]], unreached));
    };
    if (length < 2 || is_crowded(fiber)) {
      for (Index32 k = 0; k < length; ++k) move(k, k);
      return;
    }
    const Index32* ranks = ranker_.rank(columns, length);
    for (Index32 k = 0; k < length; ++k) move(k, ranks[k]);
  }

  /// Forgets the fiber that was summed last. O(extent).
  void discard() { std::fill_n(sums_.data<Wide>(), sums_.size(), unreached); }

 private:
  /// What the row holds where no term has been added. No term is a negative zero, so no sum of
  /// floats is either. An integer sum of zero looks unreached, and loses nothing by that.
  static constexpr Wide unreached = -Wide{};

  static bool is_reached(Wide sum) {
    if constexpr (Complex<Wide>) {
      return !std::signbit(sum.real()) || sum != unreached;
    } else {
      return std::bit_cast<std::uint64_t>(sum) != std::bit_cast<std::uint64_t>(unreached);
    }
  }

  /// A left fiber of one entry only scales a right fiber, as in a product with a diagonal matrix.
  bool is_copy(std::int64_t fiber) const { return left_.length(fiber) == 1; }

  /// Whether the fiber has a term for every fourth column or more. Reading the whole row then costs
  /// less than noting each column that is reached, and sorting those. Only a fiber that would be
  /// crowded with right fibers of average length has its terms counted.
  bool is_crowded(std::int64_t fiber) const {
    if (left_.length(fiber) < crowding_length_) return false;
    std::int64_t terms = 0;
    for (Index32 i = left_.starts[fiber]; i < left_.starts[fiber + 1]; ++i) {
      terms += right_.length(left_.inner[i]);
      if (4 * terms >= sums_.size()) return true;
    }
    return false;
  }

  /// A function that marks a column, and gives 1 if it is new to this fiber, and else 0. The marks
  /// need no clearing between fibers.
  auto marker(std::int64_t fiber) const {
    return [marks = marks_.data<Index32>(), mark = static_cast<Index32>(fiber + 1)](
               Index32 column) { return std::exchange(marks[column], mark) != mark ? 1 : 0; };
  }

  /// Calls `visit(column, term)` for each pair of entries that meet in a fiber of the product. The
  /// right operand's fibers lie anywhere, so each is prefetched.
  template <bool ReadsValues, class Visit>
  void for_pairs(std::int64_t fiber, Visit visit) const {
    constexpr std::int64_t ahead = 6;
    const NarrowPattern left = left_;
    const NarrowPattern right = right_;
    const Value* values = values_;
    for (std::int64_t i = left.starts[fiber], last = left.starts[fiber + 1]; i < last; ++i) {
      if (i + (2 * ahead) < left.entries) {
        __builtin_prefetch(right.starts + left.inner[i + (2 * ahead)]);
        const Index32 coming = right.starts[left.inner[i + ahead]];
        __builtin_prefetch(right.inner + coming);
        if constexpr (ReadsValues) __builtin_prefetch(values + coming);
      }
      const Index32 middle = left.inner[i];
      const Wide scale = scales_[i];
      for (std::int64_t j = right.starts[middle], end = right.starts[middle + 1]; j < end; ++j) {
        // Adding zero turns a negative zero into a positive one.
        visit(right.inner[j], ReadsValues ? times<Wide>(scale, values[j]) + Wide{} : Wide{});
      }
    }
  }

  NarrowPattern left_;
  NarrowPattern right_;
  const Value* scales_;
  const Value* values_;
  std::int64_t crowding_length_;
  Buffer marks_;
  Buffer sums_;
  Buffer columns_;
  Ranker ranker_;
};

}  // namespace fibril::fibers
