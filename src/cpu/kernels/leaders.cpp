#include "cpu/kernels/leaders.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <tuple>

#include "core/layout.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {
namespace {

constexpr std::uint64_t highest_bit = std::uint64_t{1} << 63;

std::uint64_t order_of(std::int64_t score) { return score ^ highest_bit; }

std::uint64_t order_of(double score) {
  const auto bits = std::bit_cast<std::uint64_t>(score);
  const std::uint64_t number = bits < highest_bit ? highest_bit + bits : -bits;
  return is_nan(score) ? ~std::uint64_t{0} : number;
}

/// The key that would stand at `place` if the keys were sorted, greatest first. This is Hoare's
/// quickselect, with partitions that do not branch on the data. `spare` is as long as `keys`, and
/// both are overwritten. O(keys) on average.
std::uint64_t key_at(std::span<std::uint64_t> keys, std::uint64_t* spare, std::size_t place) {
  constexpr int most_rounds = 64;
  for (int round = 0; round < most_rounds; ++round) {
    const auto [low, high] = std::minmax(keys.front(), keys.back());
    const std::uint64_t pivot = std::clamp(keys[keys.size() / 2], low, high);
    std::size_t greater = 0;
    std::size_t less = 0;
    for (const std::uint64_t key : keys) {
      spare[greater] = keys[less] = key;
      greater += key > pivot ? 1 : 0;
      less += key < pivot ? 1 : 0;
    }
    if (place < greater) {
      keys = {std::exchange(spare, keys.data()), greater};
    } else if (place < keys.size() - less) {
      return pivot;
    } else {
      place -= keys.size() - less;
      keys = keys.first(less);
    }
  }
  std::ranges::nth_element(keys, keys.begin() + static_cast<std::ptrdiff_t>(place), std::greater());
  return keys[place];
}

/// A bound such that every sum that rounds to at least `least` in `dtype` is above the bound.
template <class Score>
Score safely_below(Score least, Dtype dtype) {
  if constexpr (std::integral<Score>) {
    return least == std::numeric_limits<Score>::min() ? least : least - 1;
  } else {
    if (dtype == Dtype::bool_) return least <= 1 ? 0 : least;
    // Rounding is irregular near the ends of a dtype's range. There the bound is NaN, which rejects
    // nothing, because `score <= NaN` is always false.
    const bool is_half = itemsize(dtype) == 2;
    const Score size = std::abs(least);
    if (!(size < (is_half ? 0x1p15 : 0x1p127))) return std::numeric_limits<Score>::quiet_NaN();
    return least - (size * Score(is_half ? 0x1p-6 : 0x1p-21)) - Score(is_half ? 0x1p-23 : 0x1p-125);
  }
}

/// The least score that reaches the threshold. A float is compared with it in the cells' dtype.
template <class Score>
Score least_score(double threshold, Dtype dtype) {
  if constexpr (std::integral<Score>) {
    return visit_integer(dtype, [&]<class T>() {
      const double least = std::max<double>(std::ceil(threshold), std::numeric_limits<T>::min());
      return IntegerScores(dtype).of(static_cast<T>(least));
    });
  } else {
    if (dtype == Dtype::bool_) return static_cast<Score>(threshold);
    return visit_dtype(dtype, [&]<class T>() { return cast<Score>(cast<T>(threshold)); });
  }
}

}  // namespace

template <class Score>
Leaders<Score>::Leaders(const RowRanking& ranking, std::int64_t extent)
    : ranking_(ranking), index_dtype_(index_dtype(extent)) {
  capacity_ = std::min<std::int64_t>(ranking.keep, 1 << 12) * 3 + 16;
  scores_.resize(capacity_ + batch);
  columns_.resize(capacity_ + batch);
  lowest_ = std::integral<Score> ? std::numeric_limits<Score>::min()
                                 : std::numeric_limits<Score>::quiet_NaN();
  if (ranking.threshold)
    lowest_ = safely_below(least_score<Score>(*ranking.threshold, ranking.dtype), ranking.dtype);
  floor_ = loose_floor_ = lowest_;
}

/// Rounds the newly offered cells to the result's dtype, and drops those that are then zero or
/// under the threshold.
template <class Score>
void Leaders<Score>::round_new_cells() {
  const bool has_threshold = ranking_.threshold.has_value();
  const Score least = has_threshold ? least_score<Score>(*ranking_.threshold, ranking_.dtype) : 0;
  const auto keep_those_that_qualify = [&](Score zero, auto round) {
    const auto [scores, columns, count] = std::tuple(scores_.data(), columns_.data(), count_);
    std::int64_t kept = rounded_;
    for (std::int64_t i = kept; i < count; ++i) {
      const Score score = scores[kept] = round(scores[i]);
      columns[kept] = columns[i];
      kept += score != zero && (!has_threshold || score >= least) ? 1 : 0;
    }
    count_ = rounded_ = kept;
  };
  if constexpr (std::integral<Score>) {
    keep_those_that_qualify(IntegerScores(ranking_.dtype).of(0), std::identity());
  } else {
    visit_dtype(ranking_.dtype, [&]<class T>() {
      keep_those_that_qualify(0, [](Score sum) { return cast<Score>(cast<T>(sum)); });
    });
  }
}

template <class Score>
void Leaders<Score>::raise_floor(Score least) {
  // Only another NaN can tie with NaN.
  floor_ = is_nan(least) ? std::numeric_limits<Score>::infinity() : least;
  loose_floor_ = is_nan(least) ? floor_ : safely_below(least, ranking_.dtype);
}

template <class Score>
void Leaders<Score>::keep_the_largest() {
  const std::int64_t count = count_;
  keys_.resize(3 * count);
  const auto [scores, columns, keys] = std::tuple(scores_.data(), columns_.data(), keys_.data());
  std::uint64_t* const copies = keys + count;
  using Wide = std::conditional_t<std::integral<Score>, Score, double>;
  for (std::int64_t i = 0; i < count; ++i) keys[i] = copies[i] = order_of(Wide{scores[i]});
  const std::uint64_t least = key_at({copies, copies + count}, copies + count, ranking_.keep - 1);

  // Of the cells that tie for the last place, those in the lowest columns stay.
  std::int64_t open_places = ranking_.keep;
  std::int64_t ties = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    open_places -= keys[i] > least ? 1 : 0;
    copies[ties] = columns[i];
    ties += keys[i] == least ? 1 : 0;
  }
  std::nth_element(copies, copies + open_places - 1, copies + ties);
  const auto last_column = static_cast<std::int64_t>(copies[open_places - 1]);
  raise_floor(scores[std::find(keys, keys + count, least) - keys]);

  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t stays =
        std::int64_t{keys[i] > least} |
        (std::int64_t{keys[i] == least} & std::int64_t{columns[i] <= last_column});
    scores[kept] = scores[i];
    columns[kept] = columns[i];
    kept += stays;
  }
  count_ = rounded_ = kept;
}

template <class Score>
void Leaders<Score>::cut() {
  round_new_cells();
  if (count_ > ranking_.keep) keep_the_largest();
  if (2 * count_ <= capacity_) return;
  capacity_ *= 2;
  scores_.resize(capacity_ + batch);
  columns_.resize(capacity_ + batch);
}

template <class Score>
std::int64_t Leaders<Score>::finish(RankedRows& rows) {
  cut();
  const std::int64_t count = std::exchange(count_, 0);
  rounded_ = 0;
  floor_ = loose_floor_ = lowest_;
  if (count == 0) return 0;
  if (!std::is_sorted(columns_.begin(), columns_.begin() + count)) {
    cells_.clear();
    for (std::int64_t i = 0; i < count; ++i) cells_.emplace_back(columns_[i], scores_[i]);
    std::ranges::sort(cells_, {}, &Cell::first);
    for (std::int64_t i = 0; i < count; ++i) std::tie(columns_[i], scores_[i]) = cells_[i];
  }
  if constexpr (std::integral<Score>) {
    const IntegerScores integers(ranking_.dtype);
    for (Score& score : std::span(scores_.data(), count))
      score = static_cast<Score>(integers.sum_of(score));
  }
  const auto append = [&](ArrayView from, Dtype dtype, std::vector<std::byte>& to) {
    to.resize(to.size() + (count * itemsize(dtype)));
    cpu::cast_elements(from, {0, count}, dtype, &*(to.end() - (count * itemsize(dtype))));
  };
  append(columns_, index_dtype_, rows.inner);
  append(scores_, ranking_.dtype, rows.values);
  return count;
}

template class Leaders<float>;
template class Leaders<double>;
template class Leaders<std::int64_t>;

}  // namespace fibril::fibers
