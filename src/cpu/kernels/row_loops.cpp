#include "cpu/kernels/row_loops.h"

#include <bit>

#include "cpu/simd/lanes.h"
#include "cpu/simd/strip.h"
#include "functions/sums.h"

namespace fibril::fibers {
namespace {

template <class Value, class Sum>
class RowLoops {
 public:
  explicit RowLoops(const RowOperands& operands)
      : pattern_(operands.pattern),
        values_(static_cast<const Value*>(operands.values)),
        rows_(static_cast<const Value*>(operands.rows)),
        width_(operands.width),
        prefetch_end_(operands.is_far ? pattern_.entries - ahead : 0) {}

  /// The gather loop for a width of 1.
  void gather_cells(Range fibers, Sum* sums) const {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const auto term = [&](std::int64_t i) {
        return times<Sum>(values_[i], rows_[pattern_.inner[i]]);
      };
      const Range entries{pattern_.starts[fiber], pattern_.starts[fiber + 1]};
      if (entries.size() >= fewest_dealt_terms) {
        *sums++ = sum_long_fiber(entries, term);
        continue;
      }
      // A short fiber is summed in the order that `sum_of` uses, but fully unrolled.
      Sum total{};
#pragma GCC unroll 16
      for (int k = 0; k < fewest_dealt_terms - 1; ++k) {
        if (k == entries.size()) break;
        total += term(entries.begin + k);
      }
      *sums++ = total;
    }
  }

  void scatter_cells(Range fibers, const std::optional<Range>& window, Sum* sums) const {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const Sum cell = rows_[fiber];
      const auto add = [&](std::int64_t i) {
        sums[pattern_.inner[i]] += times<Sum>(values_[i], cell);
      };
      auto [i, end] = entries_of(pattern_, fiber, window);
      if (end - i >= 16) {
        for (; i + 4 <= end; i += 4) cpu::unrolled<4>([&](int k) { add(i + k); });
      }
      for (; i < end; ++i) add(i);
    }
  }

  template <class Strip>
  void gather(Strip strip, std::int64_t column, Range fibers, Sum* sums) const {
    using Cells = Strip::Cells;
    const auto add = [&, rows = rows_ + column](Cells& total, std::int64_t i) {
      if (i < prefetch_end_) strip.prefetch(rows + offset_of(i + ahead));
      Strip::template add_product<may_fuse<Value>>(total, Strip::repeat(values_[i]),
                                                   strip.load(rows + offset_of(i)));
    };
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber, sums += width_) {
      const Range entries{pattern_.starts[fiber], pattern_.starts[fiber + 1]};
      if constexpr (Strip::bytes <= widest_dealt_row) {
        if (width_ * sizeof(Sum) <= widest_dealt_row) {
          strip.store(deal_terms<Cells>(entries.begin, entries.end, add), sums + column);
          continue;
        }
      }
      Cells total{};
      for (std::int64_t i = entries.begin; i < entries.end; ++i) add(total, i);
      strip.store(total, sums + column);
    }
  }

  template <class Strip>
  void scatter(Strip strip, std::int64_t column, Range fibers, const std::optional<Range>& window,
               Sum* sums) const {
    sums += column;
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const Range entries = entries_of(pattern_, fiber, window);
      if (entries.size() == 0) continue;
      const auto row = strip.load(rows_ + (fiber * width_) + column);
      for (std::int64_t i = entries.begin; i < entries.end; ++i) {
        if (i < prefetch_end_) strip.prefetch(sums + offset_of(i + ahead));
        Sum* to = sums + offset_of(i);
        auto total = strip.load(to);
        Strip::template add_product<may_fuse<Value>>(total, Strip::repeat(values_[i]), row);
        strip.store(total, to);
      }
    }
  }

  /// The scatter loop for wide rows. It goes along each whole row of sums, as the processor's own
  /// prefetcher expects, where strips would come back to every row many times.
  void scatter_whole_rows(Range fibers, const std::optional<Range>& window, Sum* sums) const {
    // The processor takes several cache lines to notice a row, so those are prefetched.
    constexpr std::int64_t per_line = 64 / sizeof(Sum);
    const std::int64_t prefetched = std::min(width_, 16 * per_line);
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const Value* row = rows_ + (fiber * width_);
      const Range entries = entries_of(pattern_, fiber, window);
      for (std::int64_t i = entries.begin; i < entries.end; ++i) {
        for (std::int64_t k = 0; i < prefetch_end_ && k < prefetched; k += per_line) {
          __builtin_prefetch(sums + offset_of(i + (ahead / 4)) + k);
        }
        Sum* __restrict to = sums + offset_of(i);
        const Sum value = values_[i];
#pragma GCC unroll 4
        for (std::int64_t k = 0; k < width_; ++k) to[k] += times<Sum>(value, row[k]);
      }
    }
  }

 private:
  // Dense rows lie anywhere in memory, so each is prefetched this many entries ahead.
  static constexpr std::int64_t ahead = 16;

  /// `sum_of`, with its four totals in one register. Loads limit this loop, so the values are read
  /// four at a time and the coordinates in pairs. Vector gather instructions would be slower.
  template <class Term>
  Sum sum_long_fiber(Range entries, Term term) const {
    if constexpr (std::floating_point<Sum>) {
      typename cpu::Register<Sum, 4>::Type totals{}, values, cells;
      std::int64_t i = entries.begin;
      for (; i + 4 <= entries.end; i += 4) {
        const auto [first, second] = pair_at(i);
        const auto [third, fourth] = pair_at(i + 2);
        const typename cpu::Register<Value, 4>::Type named{rows_[first], rows_[second],
                                                           rows_[third], rows_[fourth]};
        cpu::load_lanes<Sum>(reinterpret_cast<const Value*>(&named), cells);
        cpu::load_lanes<Sum>(values_ + i, values);
        totals += values * cells;
      }
      Sum total = (totals[0] + totals[1]) + (totals[2] + totals[3]);
#pragma GCC unroll 1
      for (; i < entries.end; ++i) total += term(i);
      return total;
    }
    return sum_of<Sum>(entries.begin, entries.end, term);
  }

  /// The coordinates of two neighbouring entries, by one load.
  std::array<std::uint32_t, 2> pair_at(std::int64_t entry) const {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t both;
    std::memcpy(&both, pattern_.inner + entry, sizeof(both));
    return {static_cast<std::uint32_t>(both), static_cast<std::uint32_t>(both >> 32)};
  }

  std::int64_t offset_of(std::int64_t entry) const { return pattern_.inner[entry] * width_; }

  NarrowPattern pattern_;
  const Value* values_;
  const Value* rows_;
  std::int64_t width_;
  std::int64_t prefetch_end_;
};

}  // namespace

void gather_loop(const RowOperands& operands, Range fibers, void* sums) {
  operands.types.visit([&]<class Value, class Sum>() {
    const RowLoops<Value, Sum> loops(operands);
    auto* to = static_cast<Sum*>(sums);
    if (operands.width == 1) {
      const auto loop = [=] { loops.gather_cells(fibers, to); };
      if constexpr (std::floating_point<Sum>) return cpu::vectorized(loop);
      return cpu::with_any_processor(loop);
    }
    cpu::for_strips<Sum, 8, 7, 6, 5, 4, 3, 2, 1>(
        operands.width, [=](auto strip, auto column) { loops.gather(strip, column, fibers, to); });
  });
}

void scatter_loop(const RowOperands& operands, Range fibers, std::optional<Range> window,
                  void* sums) {
  operands.types.visit([&]<class Value, class Sum>() {
    const RowLoops<Value, Sum> loops(operands);
    auto* to = static_cast<Sum*>(sums);
    if (operands.width == 1) {
      return window ? cpu::vectorized([=] { loops.scatter_cells(fibers, window, to); })
                    : cpu::vectorized([=] { loops.scatter_cells(fibers, std::nullopt, to); });
    }
    if constexpr (std::floating_point<Sum>) {
      // A row that takes more than two strips of four registers is better done whole.
      if (operands.width * sizeof(Sum) > 8U * cpu::widest_register_bytes()) {
        return cpu::with_widest_registers(
            [=](auto) { loops.scatter_whole_rows(fibers, window, to); });
      }
    }
    cpu::for_strips<Sum, 4, 2, 1>(operands.width, [=](auto strip, auto column) {
      loops.scatter(strip, column, fibers, window, to);
    });
  });
}

}  // namespace fibril::fibers
