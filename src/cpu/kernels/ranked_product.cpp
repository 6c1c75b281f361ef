// A row of the product is summed one window of columns at a time, so that the sums stay in the
// nearest cache that suits the row's density. Each window is then searched, and cleared.
#include "cpu/kernels/ranked_product.h"

#include <atomic>
#include <bit>

#include "cpu/kernels/executor.h"
#include "cpu/kernels/leaders.h"
#include "cpu/simd/lanes.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// Sums for a window of one row's columns, which are all zero between uses.
template <class Sum>
class SumWindow {
 public:
  static constexpr std::int64_t narrowest = (1 << 15) / sizeof(Sum);
  static constexpr std::int64_t widest = (1 << 20) / sizeof(Sum);

  SumWindow(std::int64_t width, std::int64_t extent, const std::optional<Exclusions>& excluded,
            const RowRanking& ranking)
      : buffer_(Buffer::zeroed(dtype_of<Sum>, std::min(width, extent) + batch)),
        excluded_(excluded),
        integers_(ranking.dtype),
        leaders_(ranking, extent) {}

  Sum* sums() const { return buffer_.data<Sum>(); }

  /// A pointer that indexes the window's sums by column, which saves a subtraction for each
  /// product. The address is computed as an integer, since it may lie outside the array.
  Sum* by_column(Range window) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Sum*>(reinterpret_cast<std::uintptr_t>(sums()) -
                                  (window.begin * sizeof(Sum)));
  }

  void start_row(std::int64_t row) {
    const std::int64_t fiber = excluded_ ? Indices(excluded_->fiber_of_row)[row] : -1;
    left_out_ = fiber < 0 ? Range() : excluded_->fibers.pattern()[fiber];
  }

  /// Clears the cells that do not compete. Windows must come in order.
  void exclude(Range window) {
    if (left_out_.size() == 0) return;
    const Indices columns = excluded_->fibers.inner;
    for (; left_out_.size() > 0 && columns[left_out_.begin] < window.end; ++left_out_.begin) {
      if (columns[left_out_.begin] >= window.begin)
        sums()[columns[left_out_.begin] - window.begin] = 0;
    }
  }

  /// Offers every cell to the leaders, and clears it.
  template <int Bytes>
  void search(Range window) {
    constexpr int lanes = Bytes / sizeof(Sum);
    using Vector = cpu::Register<Sum, lanes>::Type;
    Sum* cells = sums();
    for (std::int64_t first = window.begin; first < window.end; first += batch, cells += batch) {
      const auto bits_of = [&](auto test) {
        std::uint64_t bits = 0;
        cpu::unrolled<batch / lanes>([&](int k) {
          Vector some;
          cpu::load_lanes<Sum>(cells + (k * lanes), some);
          bits |= std::uint64_t{test(some)} << (k * lanes);
        });
        return bits;
      };
      const auto are_above = [&, floor = leaders_.floor()](const Vector& some) {
        if constexpr (std::integral<Sum>) {
          using Scores = cpu::Register<Score, lanes>::Type;
          return floor == std::numeric_limits<Score>::min()
                     ? (1U << lanes) - 1
                     : cpu::lanes_above(
                           reinterpret_cast<Scores>((some << integers_.shift) ^ integers_.flip),
                           floor);
        } else {
          return cpu::lanes_above(some, floor);
        }
      };
      if (std::uint64_t chosen = bits_of(are_above); chosen != 0) {
        chosen &= bits_of([](const Vector& some) { return cpu::lanes_in_use(some); });
        for (; chosen != 0; chosen &= chosen - 1) {
          const int lane = std::countr_zero(chosen);
          leaders_.offer(score_of(cells[lane]), first + lane);
        }
        leaders_.make_room();
      }
      const Vector zeros{};
      cpu::unrolled<batch / lanes>([&](int k) { std::memcpy(cells + (k * lanes), &zeros, Bytes); });
    }
  }

  /// Offers and clears only the cells at these columns. A repeated column is harmless, because its
  /// cell is zero by the second visit.
  template <class Index>
  void search(Range window, std::span<const Index> columns) {
    Sum* const cells = by_column(window);
    Score floor = leaders_.floor_for_any_column();
    for (const Index column : columns) {
      const Sum sum = std::exchange(cells[column], 0);
      const Score score = score_of(sum);
      if (std::integral<Sum> ? score < floor : score <= floor) [[likely]]
        continue;
      leaders_.offer(score, column, sum != 0);
      leaders_.make_room();
      floor = leaders_.floor_for_any_column();
    }
  }

  std::int64_t finish_row(RankedRows& rows) { return leaders_.finish(rows); }

 private:
  using Score = std::conditional_t<std::integral<Sum>, std::int64_t, Sum>;
  static constexpr int batch = Leaders<Score>::batch;

  Score score_of(Sum sum) const {
    if constexpr (std::integral<Sum>) {
      return integers_.of(sum);
    } else {
      return sum;
    }
  }

  Buffer buffer_;
  const std::optional<Exclusions>& excluded_;
  Range left_out_;  // The entries of the exclusions that are yet to be met.
  IntegerScores integers_;
  Leaders<Score> leaders_;
};

/// Ranks rows of a product. Each thread has its own.
template <class Index, class Value, class Sum>
class ProductRanker {
 public:
  ProductRanker(const Fibers& left, const Fibers& right, const std::optional<Exclusions>& excluded,
                const RowRanking& ranking)
      : left_(left.pattern()),
        scales_(elements<Value>(left.values)),
        starts_(right.starts),
        columns_(elements<Index>(right.inner)),
        values_(elements<Value>(right.values)),
        extent_(right.extent),
        window_(SumWindow<Sum>::widest, right.extent, excluded, ranking) {}

  std::int64_t rank(std::int64_t row, RankedRows& rows) {
    const std::int64_t width = open_terms(row);
    window_.start_row(row);
    cpu::with_widest_registers([this, width](auto bytes) { this->template sweep<bytes>(width); });
    return window_.finish_row(rows);
  }

 private:
  /// An entry of the left row, and the remaining entries of the right fiber that it multiplies.
  struct Term {
    std::int64_t first;  // The first of its entries that lie in the current window.
    std::int64_t next;
    std::int64_t end;
    Sum scale;
  };

  /// Lists a row's terms, and returns the width of its windows. Each window costs a mispredicted
  /// branch for each term, so it must be wide enough to hold a run of each term's entries.
  std::int64_t open_terms(std::int64_t row) {
    constexpr double shortest_run = 32;
    terms_.clear();
    std::int64_t products = 0;
    for (std::int64_t i = left_.starts[row]; i < left_.starts[row + 1]; ++i) {
      const std::int64_t fiber = left_.inner[i];
      if (fiber < 0 || starts_[fiber] == starts_[fiber + 1]) continue;
      const Term& term =
          terms_.emplace_back(Term{0, starts_[fiber], starts_[fiber + 1], scales_[i]});
      __builtin_prefetch(columns_ + term.next);
      __builtin_prefetch(values_ + term.next);
      products += term.end - term.next;
    }
    const double gap = static_cast<double>(extent_) * static_cast<double>(terms_.size()) /
                       static_cast<double>(products + 1);
    const double wanted =
        std::clamp<double>(shortest_run * gap, SumWindow<Sum>::narrowest, SumWindow<Sum>::widest);
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(wanted)));
  }

  template <int Bytes>
  void sweep(std::int64_t width) {
    // Revisiting one product costs about as much as searching this many cells with vector loads.
    constexpr int cells_per_product = 2 * Bytes / sizeof(Sum);
    for (std::int64_t first = 0; !terms_.empty(); first += width) {
      const Range window{first, first + std::min(width, extent_ - first)};
      std::int64_t products = 0;
      for (Term& term : terms_) products += add<(Bytes > 16)>(term, window);
      window_.exclude(window);
      if (products * cells_per_product >= window.size()) {
        window_.template search<Bytes>(window);
      } else {
        for (const Term& term : terms_)
          window_.search(window, std::span(columns_ + term.first, columns_ + term.next));
      }
      std::erase_if(terms_, [](const Term& term) { return term.next == term.end; });
    }
  }

  /// Adds the products of a term that lie in the window, and returns their number.
  template <bool CanFuse>
  std::int64_t add(Term& term, Range window) const {
    const auto [columns, values, sums] = std::tuple(columns_, values_, window_.by_column(window));
    const auto plus_product = [scale = term.scale](Sum sum, Value value) {
      if constexpr (CanFuse && may_fuse<Value>) {
        return std::fma(scale, Sum{value}, sum);
      } else {
        return sum + (scale * value);
      }
    };
    std::int64_t i = term.first = term.next;
    const std::int64_t end = term.end;
    for (; i + 4 <= end && columns[i + 3] < window.end; i += 4) {
      cpu::unrolled<4>([&](int k) {
        Sum& sum = sums[columns[i + k]];
        sum = plus_product(sum, values[i + k]);
      });
    }
    for (; i < end && columns[i] < window.end; ++i) {
      Sum& sum = sums[columns[i]];
      sum = plus_product(sum, values[i]);
    }
    term.next = i;
    return i - term.first;
  }

  Pattern left_;
  const Value* scales_;
  Indices starts_;
  const Index* columns_;
  const Value* values_;
  std::int64_t extent_;
  SumWindow<Sum> window_;
  std::vector<Term> terms_;
};

/// Ranks rows of dense cells. Each thread has its own.
template <class Sum>
class CellRanker {
 public:
  CellRanker(const Array& cells, std::int64_t extent, const std::optional<Exclusions>& excluded,
             const RowRanking& ranking)
      : cells_(cells), extent_(extent), window_(width, extent, excluded, ranking) {}

  std::int64_t rank(std::int64_t row, RankedRows& rows) {
    window_.start_row(row);
    for (std::int64_t first = 0; first < extent_; first += width) {
      const Range window{first, std::min(first + width, extent_)};
      cpu::cast_elements(cells_, {(row * extent_) + window.begin, (row * extent_) + window.end},
                         dtype_of<Sum>, window_.sums());
      window_.exclude(window);
      cpu::with_widest_registers(
          [this, window](auto bytes) { window_.template search<bytes>(window); });
    }
    return window_.finish_row(rows);
  }

 private:
  static constexpr std::int64_t width = SumWindow<Sum>::narrowest / 2;

  const Array& cells_;
  std::int64_t extent_;
  SumWindow<Sum> window_;
};

/// Puts batches of rows end to end, and frees each as it goes.
Fibers join_batches(std::vector<RankedRows>& batches, const Array& starts, std::int64_t extent,
                    Dtype dtype) {
  const std::int64_t entries = Indices(starts)[starts.size() - 1];
  const Buffer inner(index_dtype(extent), entries);
  const Buffer values(dtype, entries);
  for (std::int64_t done = 0; RankedRows & batch : batches) {
    const RankedRows own = std::move(batch);
    std::ranges::copy(own.inner, inner.at(done));
    std::ranges::copy(own.values, values.at(done));
    done += std::ssize(own.values) / values.width();
  }
  return {starts, inner.array(), values.array(), extent};
}

/// Ranks every row with a `make_ranker()` for each thread. Rows differ too much in cost to be
/// shared out beforehand, so the threads take batches of them in turn.
template <class MakeRanker>
Fibers rank_each_row(std::int64_t count, std::int64_t extent, Dtype dtype, std::int64_t work,
                     MakeRanker make_ranker) {
  const int threads = threads_for(work);
  const std::int64_t step = std::clamp<std::int64_t>(count / (std::int64_t{64} * threads), 1, 1024);
  std::vector<RankedRows> batches(ceil_div(count, step));
  const Buffer lengths(index_dtype(extent), count + 1);
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> entries = 0;
  parallel_for(threads, threads, [&](std::int64_t) {
    auto ranker = make_ranker();
    RankedRows rows;
    for (std::int64_t batch = next++; batch < std::ssize(batches); batch = next++) {
      for (std::int64_t row = batch * step; row < std::min(count, (batch + 1) * step); ++row) {
        Interruption::poll();
        MutableIndices(lengths).set(row + 1, ranker.rank(row, rows));
      }
      batches[batch] = rows;  // The copy has no spare room.
      const std::int64_t own = std::ssize(rows.values) / itemsize(dtype);
      require_room(entries += own, lengths.width() + itemsize(dtype), "the result so far");
      rows.inner.clear();
      rows.values.clear();
    }
  });
  return join_batches(batches, accumulate_lengths(lengths), extent, dtype);
}

std::int64_t count_products(const Fibers& left, const Fibers& right) {
  const Indices fibers = left.inner;
  const Pattern pattern = right.pattern();
  std::int64_t products = 0;
  // Counting stops once the work is clearly enough for every thread.
  for (std::int64_t i = 0; i < left.entries() && products < 1024 * tuning.grain; ++i) {
    products += fibers[i] < 0 ? 1 : 8 + pattern.length(fibers[i]);
  }
  return products;
}

}  // namespace

Fibers multiply_ranked(const Fibers& left, const Fibers& right, NumberTypes types,
                       const std::optional<Exclusions>& excluded, const RowRanking& ranking) {
  trace("multiply_ranked");
  Fibers result;
  types.visit([&]<class Value, class Sum>() {
    if constexpr (!Complex<Sum>) {
      result = Indices(right.inner).visit([&]<class Index>(const Index*) {
        return rank_each_row(
            left.count(), right.extent, ranking.dtype, count_products(left, right),
            [&] { return ProductRanker<Index, Value, Sum>(left, right, excluded, ranking); });
      });
    }
  });
  result.outer = left.outer;
  return result;
}

Fibers rank_rows(const Array& cells, std::int64_t extent, const std::optional<Exclusions>& excluded,
                 const RowRanking& ranking) {
  trace("rank_rows");
  const auto rank_as = [&]<class Sum>(Sum) {
    return rank_each_row(cells.size() / extent, extent, ranking.dtype, cells.size() / 4,
                         [&] { return CellRanker<Sum>(cells, extent, excluded, ranking); });
  };
  if (is_integer(cells.dtype())) return rank_as(std::uint64_t{});
  return cells.dtype() == Dtype::float32 ? rank_as(float{}) : rank_as(double{});
}

}  // namespace fibril::fibers
