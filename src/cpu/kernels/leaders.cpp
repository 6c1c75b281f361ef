#include "cpu/kernels/leaders.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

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

/// The key that would stand at `place` if these distinct keys were sorted, greatest first. It is
/// Hoare's selection, with partitions that take no branch on the data. O(keys), as a rule.
UInt128 key_at(std::span<UInt128> keys, std::size_t place) {
  for (int round = 0; keys.size() > 1; ++round) {
    if (round == 64) {
      std::ranges::nth_element(keys, keys.begin() + static_cast<std::ptrdiff_t>(place),
                               std::greater());
      return keys[place];
    }
    const auto [low, high] = std::minmax(keys.front(), keys.back());
    const UInt128 pivot = std::clamp(keys[keys.size() / 2], low, high);
    std::size_t greater = 0;
    for (UInt128& slot : keys) {
      const UInt128 key = std::exchange(slot, keys[greater]);
      keys[greater] = key;
      greater += key > pivot ? 1 : 0;
    }
    if (place == greater) return pivot;
    if (place < greater) {
      keys = keys.first(greater);
    } else {
      std::swap(*std::ranges::find(keys.subspan(greater), pivot), keys[greater]);
      keys = keys.subspan(greater + 1);
      place -= greater + 1;
    }
  }
  return keys[0];
}

/// Every sum that rounds to at least `least` in the dtype is greater than this.
template <class Score>
Score safely_below(Score least, Dtype dtype) {
  if constexpr (std::integral<Score>) {
    return least == std::numeric_limits<Score>::min() ? least : least - 1;
  } else {
    if (dtype == Dtype::bool_) return least <= 1 ? 0 : least;
    // No number is at most NaN. Near the ends of its range a dtype's steps follow no rule.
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

/// Rounds them to the result's dtype, and drops those that are then zero or under the threshold.
template <class Score>
void Leaders<Score>::round_new_cells() {
  const bool has_threshold = ranking_.threshold.has_value();
  const Score least = has_threshold ? least_score<Score>(*ranking_.threshold, ranking_.dtype) : 0;
  const auto keep_those_that_qualify = [&](Score zero, auto round) {
    for (std::int64_t i = rounded_; i < count_; ++i) {
      const Score score = scores_[rounded_] = round(scores_[i]);
      columns_[rounded_] = columns_[i];
      rounded_ += score != zero && (!has_threshold || score >= least) ? 1 : 0;
    }
  };
  if constexpr (std::integral<Score>) {
    keep_those_that_qualify(IntegerScores(ranking_.dtype).of(0), std::identity());
  } else {
    visit_dtype(ranking_.dtype, [&]<class T>() {
      keep_those_that_qualify(0, [](Score sum) { return cast<Score>(cast<T>(sum)); });
    });
  }
  count_ = rounded_;
}

template <class Score>
void Leaders<Score>::raise_floor(Score least) {
  // Only another NaN can tie with NaN.
  floor_ = is_nan(least) ? std::numeric_limits<Score>::infinity() : least;
  loose_floor_ = is_nan(least) ? floor_ : safely_below(least, ranking_.dtype);
}

template <class Score>
void Leaders<Score>::cut() {
  round_new_cells();
  const auto key_of = [scores = scores_.data(), columns = columns_.data()](std::int64_t i) {
    using Wide = std::conditional_t<std::integral<Score>, Score, double>;
    return (Key{order_of(Wide{scores[i]})} << 64) | ~static_cast<std::uint64_t>(columns[i]);
  };
  if (count_ > ranking_.keep) {
    keys_.resize(count_);
    for (std::int64_t i = 0; i < count_; ++i) keys_[i] = key_of(i);
    const Key last = key_at(keys_, ranking_.keep - 1);
    std::int64_t kept = 0;
    for (std::int64_t i = 0, count = count_; i < count; ++i) {
      const Key key = key_of(i);
      if (key == last) raise_floor(scores_[i]);
      scores_[kept] = scores_[i];
      columns_[kept] = columns_[i];
      kept += key >= last ? 1 : 0;
    }
    count_ = rounded_ = kept;
  }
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
    using Bits = std::conditional_t<sizeof(Score) == 4, std::uint32_t, std::uint64_t>;
    keys_.resize(count);
    for (std::int64_t i = 0; i < count; ++i)
      keys_[i] = (Key(columns_[i]) << 64) | std::bit_cast<Bits>(scores_[i]);
    std::ranges::sort(keys_);
    for (std::int64_t i = 0; i < count; ++i) {
      columns_[i] = static_cast<std::int64_t>(keys_[i] >> 64);
      scores_[i] = std::bit_cast<Score>(static_cast<Bits>(keys_[i]));
    }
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
