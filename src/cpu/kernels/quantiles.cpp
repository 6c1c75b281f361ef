#include "cpu/kernels/quantiles.h"

#include <array>

#include "core/numbers.h"
#include "cpu/kernels/ordinals.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/registers.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::fibers {
namespace {

using cpu::Ordinal;

/// Finds the ordinal of any rank in one run at a time.
class Selector {
 public:
  /// With `sorts`, each long run is sorted once, which is faster when many ranks are wanted.
  explicit Selector(bool sorts) : sorts_(sorts) {}

  void start(std::span<const Ordinal> run) {
    run_ = run;
    is_prepared_ = false;
  }

  Ordinal at(std::int64_t rank) {
    const bool is_short = run_.size() <= most_to_compare;
    if (!std::exchange(is_prepared_, true)) {
      known_rank_ = -2;
      if (is_short) rank_all();
      if (!is_short && sorts_) sort_all(run_);
    }
    if (is_short) return among_ranked(rank);
    if (sorts_) return room_[rank];
    if (rank != known_rank_)
      known_ = rank == known_rank_ + 1 ? next_after_known() : narrow_to(rank);
    known_rank_ = rank;
    return known_;
  }

 private:
  static constexpr std::size_t most_to_compare = cpu::Ordinals::overrun;

  void sort_all(std::span<const Ordinal> some) {
    room_.assign(some.begin(), some.end());
    sort_interruptibly(room_);
  }

  /// Compares every pair, with no branch that depends on the data.
  void rank_all() {
    using Lanes = cpu::Register<Ordinal, 4>::Type;
    using Counts = cpu::Register<std::int64_t, 4>::Type;
    constexpr int registers = most_to_compare / 4;
    std::array<Lanes, registers> own;
    std::array<Counts, registers> lower{};
    cpu::unrolled<registers>(
        [&](int k) { cpu::load_lanes<Ordinal>(run_.data() + (4 * k), own[k]); });
    for (const Ordinal other : run_) {
      cpu::unrolled<registers>([&](int k) { lower[k] -= other < own[k]; });
    }
    cpu::unrolled<registers>([&](int k) {
      const Counts some = lower[k];
      std::memcpy(ranks_.data() + (4 * k), &some, sizeof(some));
    });
  }

  /// The ordinal of this rank, after `rank_all`. Equal ordinals all have the lowest of their ranks.
  Ordinal among_ranked(std::int64_t rank) const {
    Ordinal found = 0;
#pragma GCC unroll 1
    for (std::size_t k = 0; k < run_.size(); ++k) {
      found = std::max(found, run_[k] & -Ordinal{ranks_[k] <= rank});
    }
    return found;
  }

  Ordinal next_after_known() const {
    std::int64_t up_to_known = 0;
    // The least of ordinal - known_ - 1. Ordinals up to `known_` wrap around to large numbers.
    Ordinal least_step = ~Ordinal{0};
    for (const Ordinal ordinal : run_) {
      up_to_known += std::int64_t{ordinal <= known_};
      least_step = std::min(least_step, ordinal - known_ - 1);
    }
    return up_to_known > known_rank_ + 1 ? known_ : known_ + least_step + 1;
  }

  /// Quickselect, which counts first, and then copies only the side that has the rank.
  Ordinal narrow_to(std::int64_t rank) {
    constexpr int most_rounds = 48;  // After so many, the pivots have been unlucky.
    if (side_.size() < run_.size()) side_.resize(run_.size());
    std::span<const Ordinal> left = run_;
    for (int round = 0; round < most_rounds; ++round) {
      Interruption::poll();
      const Ordinal first = left[left.size() / 4];
      const Ordinal last = left[3 * left.size() / 4];
      const Ordinal pivot =
          std::clamp(left[left.size() / 2], std::min(first, last), std::max(first, last));
      std::int64_t below = 0;
      std::int64_t up_to = 0;
      for (const Ordinal ordinal : left) {
        below += std::int64_t{ordinal < pivot};
        up_to += std::int64_t{ordinal <= pivot};
      }
      if (below <= rank && rank < up_to) return pivot;
      const Ordinal flip = rank < below ? 0 : ~Ordinal{0};
      rank -= rank < below ? 0 : up_to;
      Ordinal* end = side_.data();
      for (const Ordinal ordinal : left) {
        *end = ordinal;
        end += (ordinal ^ flip) < (pivot ^ flip) ? 1 : 0;
      }
      left = {side_.data(), end};
    }
    sort_all(left);
    return room_[rank];
  }

  bool sorts_;
  std::span<const Ordinal> run_;
  bool is_prepared_ = false;
  std::array<std::int64_t, most_to_compare> ranks_{};
  std::vector<Ordinal> room_;
  std::vector<Ordinal> side_;
  std::int64_t known_rank_ = 0;
  Ordinal known_ = 0;
};

/// Counts a run's cells below and above the fill. In a sparse run, the counts alone show that most
/// quantiles equal the fill.
class Census {
 public:
  Census(std::span<const Ordinal> run, const cpu::Ordinals& all, double cells, bool skip_nan)
      : fill_(all.of_fill) {
    const Ordinal fill = fill_;
    const Ordinal last = all.last_number;
    std::int64_t below = 0;
    std::int64_t up_to_fill = 0;
    std::int64_t numbers = 0;
    for (const Ordinal ordinal : run) {
      below += std::int64_t{ordinal < fill};
      up_to_fill += std::int64_t{ordinal <= fill};
      numbers += std::int64_t{ordinal <= last};
    }
    const std::int64_t nans = std::ssize(run) - numbers;
    numbers_ = numbers;
    below_ = std::min(below, numbers);
    above_ = std::max<std::int64_t>(numbers - up_to_fill, 0);
    cells_ = fill > last ? static_cast<double>(numbers) : cells - static_cast<double>(nans);
    if (cells_ == 0 || (!skip_nan && (nans > 0 || cells_ < cells))) {
      nan_ = nans > 0 ? std::ranges::max(run) : fill;
    }
  }

  /// The number of cells that are not NaN, or 1 if there are none.
  double cells() const { return std::max(cells_, 1.0); }

  Ordinal at(double place, Selector& selector) const {
    if (nan_) return *nan_;
    if (is_below(place)) return selector.at(static_cast<std::int64_t>(place));
    if (!is_above(place)) return fill_;
    return selector.at(numbers_ - 1 - static_cast<std::int64_t>(from_end(place)));
  }

  /// The range of the ascending quantiles `q` that fall among the cells that hold the fill.
  Range amid_fills(std::span<const double> q, QuantileMethod method) const {
    if (nan_) return {0, *nan_ == fill_ ? std::ssize(q) : 0};
    const auto bracket = [&](double share) { return bracket_of(share, cells(), method); };
    const auto first = std::ranges::partition_point(
        q, [&](double share) { return is_below(bracket(share).lower); });
    const auto last = std::partition_point(
        first, q.end(), [&](double share) { return !is_above(bracket(share).upper); });
    return {first - q.begin(), last - q.begin()};
  }

 private:
  /// The distance of a place from the last cell. Among very many cells, a double is only exact near
  /// the end that it is counted from.
  double from_end(double place) const { return cells_ - 1 - place; }
  bool is_below(double place) const { return place < static_cast<double>(below_); }
  bool is_above(double place) const { return from_end(place) < static_cast<double>(above_); }

  Ordinal fill_;
  double cells_;
  std::int64_t numbers_;
  std::int64_t below_;
  std::int64_t above_;
  std::optional<Ordinal> nan_;  // Set if every quantile of the run is NaN.
};

/// For each quantile of each run, the two cells that it lies between.
struct Brackets {
  explicit Brackets(std::int64_t count)
      : lower(Dtype::uint64, count), upper(Dtype::uint64, count), weights(Dtype::float64, count) {}

  Buffer lower;
  Buffer upper;
  Buffer weights;
};

Array values_within(const Brackets& brackets, const cpu::Ordinals& ordinals,
                    const Quantiles& wanted) {
  Array picked = cpu::values_of(brackets.lower.array(), ordinals);
  if (is_discrete(wanted.method)) return picked;
  const Dtype dtype = promote(picked.dtype(), Dtype::float64);
  const Array lower = cpu::as_dtype(picked, dtype);
  const Array upper = cpu::as_dtype(cpu::values_of(brackets.upper.array(), ordinals), dtype);
  const Buffer results(dtype, lower.size());
  const int shift = is_complex(dtype) ? 1 : 0;  // A complex number's parts are taken one by one.
  for_each_part(results.size() << shift, [&](Range part) {
    for (std::int64_t i = part.begin; i < part.end; ++i) {
      const double low = elements<double>(lower)[i];
      const double high = elements<double>(upper)[i];
      const double weight = brackets.weights.data<double>()[i >> shift];
      const double middle = weight == 0 ? low : (low + high) / 2;
      results.data<double>()[i] = wanted.is_median ? middle : interpolate(low, high, weight);
    }
  });
  return results.array();
}

/// For each run, the range of the ascending quantiles that need not be computed.
std::vector<Range> ranges_to_skip(Starts starts, const cpu::Ordinals& ordinals, double cells,
                                  const Quantiles& ascending) {
  std::vector<Range> skipped(starts.size() - 1);
  for_runs(starts, [&, all = ordinals.of_values.as<Ordinal>()](std::int64_t run, Range entries) {
    const Census census(all.subspan(entries.begin, entries.size()), ordinals, cells,
                        ascending.skip_nan);
    skipped[run] = census.amid_fills(ascending.q, ascending.method);
  });
  return skipped;
}

}  // namespace

RunQuantiles quantiles_of_runs(Starts starts, const Array& values, const Scalar& fill, double cells,
                               const Quantiles& wanted) {
  constexpr std::int64_t many = 4;
  constexpr std::int64_t worth_a_sort = 8;
  const std::int64_t count = std::ssize(wanted.q);
  const cpu::Ordinals ordinals = cpu::ordinals_of(values, fill);
  // A second pass over the entries only repays itself if it can spare many quantiles.
  const std::vector<Range> skipped =
      count >= many ? ranges_to_skip(starts, ordinals, cells, wanted) : std::vector<Range>();
  const auto skipped_in = [&](std::int64_t run) {
    return skipped.empty() ? Range{} : skipped[run];
  };
  const Array firsts = cpu::starts_of(
      std::ssize(starts) - 1, [&](std::int64_t run) { return count - skipped_in(run).size(); });
  const std::int64_t total = firsts.as<std::int64_t>().back();
  require_memory(Natural(total) * 64, "the quantiles");
  const Brackets found(total);
  const Buffer numbers(Dtype::int64, total);
  for_runs(starts, [&, all = ordinals.of_values.as<Ordinal>(),
                    selector = Selector(count >= worth_a_sort)](std::int64_t run,
                                                                Range entries) mutable {
    cpu::vectorized([&] {
      const std::span own = all.subspan(entries.begin, entries.size());
      const Census census(own, ordinals, cells, wanted.skip_nan);
      const Range gap = skipped_in(run);
      selector.start(own);
      for (std::int64_t done = 0; done < count - gap.size(); ++done) {
        const std::int64_t k = done < gap.begin ? done : done + gap.size();
        const auto [lower, upper, weight] = bracket_of(wanted.q[k], census.cells(), wanted.method);
        const bool needs_upper = weight != 0 || !(wanted.is_median || is_discrete(wanted.method));
        std::array<Ordinal, 2> ends{};
        for (int end = 0; end < (needs_upper ? 2 : 1); ++end) {
          ends[end] = ends[1] = census.at(end == 0 ? lower : upper, selector);
        }
        const std::int64_t slot = elements<std::int64_t>(firsts)[run] + done;
        numbers.data<std::int64_t>()[slot] = k;
        found.lower.data<Ordinal>()[slot] = ends[0];
        found.upper.data<Ordinal>()[slot] = ends[1];
        found.weights.data<double>()[slot] = weight;
      }
    });
  });
  return {firsts, numbers.array(), values_within(found, ordinals, wanted)};
}

}  // namespace fibril::fibers
