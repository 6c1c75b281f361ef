// The state of each reduction. A state starts out empty, takes entries with `add` and later states
// with `merge`, and gives its `result` once it is told of the cells that are not stored. Some can
// also `start` from a whole run of values, which is faster than adding each.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <ranges>
#include <utility>

#include "core/any_device.h"
#include "core/errors.h"
#include "core/numbers.h"
#include "functions/reduction.h"
#include "functions/sums.h"

namespace fibril::summary {

/// The unstored cells of a group. There may be more than a word, or even a double, can count.
template <class T>
struct Rest {
  T fill;
  Scaled<double> count;
  std::uint64_t wrapped;  ///< The count modulo 2^64.

  FIBRIL_KERNEL bool exists() const { return count.digits > 0; }
  /// Whether the count is past any int64.
  FIBRIL_KERNEL bool is_vast() const { return count.value() > 0x1p63 || wrapped >= position_limit; }
  /// The fraction of the group that is unstored, given `others` stored cells.
  FIBRIL_KERNEL double share(double others) const { return count.digits / (count.digits + others); }
};

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A GPU cannot throw, so its back end refuses beforehand whatever might get here.
template <class... Parts>
FIBRIL_KERNEL void refuse_overflow([[maybe_unused]] const Parts&... parts) {
#ifndef __CUDA_ARCH__
  throw Overflow(parts...);
#endif
}

template <class T>
struct Sum {
  T total{};

  FIBRIL_KERNEL void add(T value, std::uint64_t /*position*/) { total += value; }
  FIBRIL_KERNEL void start(const T* values, std::int64_t count) {
    total = sum_of_values<T>(values, count);
  }
  FIBRIL_KERNEL void merge(const Sum& later) { total += later.total; }

  FIBRIL_KERNEL T result(Rest<T> rest, const FoldOptions& options) const {
    if constexpr (std::integral<T>) {
      const bool overflows =
          rest.fill != 0 && (rest.is_vast() || rest.wrapped >= position_limit - total);
      if (options.reduction == Reduction::count && overflows) {
        refuse_overflow("a count of up to ", options.cells, " cells does not fit int64; ",
                        "sum with a floating-point dtype instead");
      }
      return total + (rest.fill * rest.wrapped);
    } else {
      if (!rest.exists()) return total;
      const Scaled<T> fill = Scaled<T>{rest.fill}.balanced();
      return total + Scaled<T>{fill.digits * rest.count.digits, fill.exponent + rest.count.exponent}
                         .value();
    }
  }
};

/// `product` times `base` to the power `count`, by repeated squaring.
template <class T>
constexpr T times_power(T product, T base, std::uint64_t count) {
  for (; count > 0; count /= 2, base = base * base) {
    if (count % 2 == 1) product = product * base;
  }
  return product;
}

/// A product of floats keeps its exponent separately. The cells are not multiplied in their own
/// order, so an intermediate overflow could meet a zero or an underflow, and give a NaN that NumPy
/// does not.
template <class T>
struct Product {
  using Total = std::conditional_t<std::integral<T>, T, Scaled<T>>;
  Total total{T{1}};

  FIBRIL_KERNEL void add(T value, std::uint64_t /*position*/) { total = total * Total{value}; }
  FIBRIL_KERNEL void merge(const Product& later) { total = total * later.total; }

  FIBRIL_KERNEL T result(Rest<T> rest, const FoldOptions& /*options*/) const {
    // Powers of integers repeat, modulo 2^64, long before the 2^63rd.
    const std::uint64_t count = rest.wrapped | (rest.is_vast() ? position_limit : 0);
    if constexpr (std::integral<T>) {
      return times_power(total, rest.fill, count);
    } else if (!rest.exists() || rest.fill == T{}) {
      return (rest.exists() ? total * Total{rest.fill} : total).value();
    } else if constexpr (Complex<T>) {
      return times_power(total, Total{rest.fill}, count).value();
    } else {
      const double sign = count % 2 == 1 ? std::copysign(1.0, rest.fill) : 1.0;
      return sign * (total * power(std::abs(rest.fill), rest.count.value())).value();
    }
  }

 private:
  /// Squaring multiplies the rounding error, so `pow` does as much as its range allows.
  FIBRIL_KERNEL static Scaled<double> power(double base, double count) {
    if (base == 1 || !std::isfinite(base)) return {base};
    count = std::min(count, 0x1p100);
    const int squarings = std::max(std::ilogb(count * std::log2(base)) - 7, 0);
    Scaled<double> result{std::pow(base, std::ldexp(count, -squarings))};
    for (int step = 0; step < squarings; ++step) result = result * result;
    return result;
  }
};

/// The real number that beats no other.
template <class T, bool Least>
inline constexpr T worst = [] {
  using Limits = std::numeric_limits<T>;
  if (Limits::has_infinity) return Least ? Limits::infinity() : -Limits::infinity();
  return Least ? Limits::max() : Limits::lowest();
}();

template <class T, bool Least>
struct Extreme {
  T best = worst<T, Least>;
  bool exists = false;

  FIBRIL_KERNEL static T better(T a, T b) { return Least ? std::min(a, b) : std::max(a, b); }

  /// The best of `so_far` and of four values that lie `step` apart, or NaN if any of them is NaN.
  FIBRIL_KERNEL static T better(T so_far, const T* values, int step) {
    const T a = values[0], b = values[step], c = values[2 * step], d = values[3 * step];
    const bool has_nan = (int{is_nan(a)} | int{is_nan(b)} | int{is_nan(c)} | int{is_nan(d)}) != 0;
    return has_nan ? std::numeric_limits<T>::quiet_NaN()
                   : better(so_far, better(better(a, b), better(c, d)));
  }

  FIBRIL_KERNEL void add(T value, std::uint64_t /*position*/) {
    if constexpr (Complex<T>) {
      best = !exists || beats(value, best, Least) ? value : best;
    } else {
      // The only branch is on NaN, and so is rarely mispredicted. `better` keeps a NaN in `best`.
      best = is_nan(value) ? value : better(best, value);
    }
    exists = true;
  }

  FIBRIL_KERNEL void start(const T* values, std::int64_t count) {
    if constexpr (!Complex<T>) {
      if (count == 0) return;
      // Among real numbers the order of the comparisons does not matter, so they can run in
      // independent lanes.
      bool has_nan = false;
      const auto take = [&](T value) {
        best = better(best, value);
        has_nan |= is_nan(value);
      };
      std::int64_t i = 0;
      best = values[0];
      if (constexpr int width = 64 / sizeof(T); count >= 4 * width) {
        std::array<T, width> lanes;
        lanes.fill(best);
        for (; i + (4 * width) <= count; i += 4 * width) {
#pragma GCC unroll 2
          for (int k = 0; k < width; ++k) lanes[k] = better(lanes[k], values + i + k, width);
        }
        for (const T lane : lanes) take(lane);
      }
      for (; i < count; ++i) take(values[i]);
      exists = !has_nan;
      if (exists) return;
    }
    for (std::int64_t i = 0; i < count; ++i) add(values[i], 0);
  }
  FIBRIL_KERNEL void merge(const Extreme& later) {
    if (later.exists) add(later.best, 0);
  }

  FIBRIL_KERNEL T result(Rest<T> rest, const FoldOptions& /*options*/) const {
    Extreme all = *this;
    all.merge({rest.fill, rest.exists()});
    return all.exists ? all.best : cast<T>(not_a_number);
  }
};

/// The first position of the extreme, which may be the position of the first unstored cell.
template <class T, bool Least>
struct ExtremePosition {
  static constexpr bool needs_positions = true;

  T best{};
  std::uint64_t best_at = 0;

  // The first `unbroken` stored positions are consecutive, starting at `first`.
  std::uint64_t first = 0;
  std::uint64_t unbroken = 0;
  std::uint64_t stored = 0;

  FIBRIL_KERNEL void add(T value, std::uint64_t position) {
    merge({value, position, position, 1, 1});
  }

  /// The first of many values that is their extreme. Each block's extreme is found in vector
  /// registers, and only the winning block is searched.
  static const T* first_best(const T* values, std::int64_t count) {
    constexpr std::int64_t block = 256;
    const T* winner = values;
    T best = *values;
    for (std::int64_t i = 0; i < count; i += block) {
      Extreme<T, Least> own;
      own.start(values + i, std::min(block, count - i));
      if (!beats(own.best, best, Least)) continue;
      best = own.best;
      winner = values + i;
    }
    return std::find_if(winner, values + count,
                        [&](T value) { return is_same_value(value, best); });
  }

  /// A long run reads only O(log(count)) of its positions.
  template <class Positions>
  static ExtremePosition of_run(const T* values, Positions positions, std::int64_t count) {
    ExtremePosition run;
    if (count < 64) {
      for (std::int64_t i = 0; i < count; ++i) run.add(values[i], positions[i]);
      return run;
    }
    const T* best = first_best(values, count);
    const std::uint64_t first = positions[0];
    const auto entries = std::views::iota(std::int64_t{0}, count);
    const auto gap = std::ranges::partition_point(
        entries, [=](std::int64_t i) { return std::cmp_equal(positions[i] - first, i); });
    return {*best, positions[best - values], first,
            static_cast<std::uint64_t>(gap - entries.begin()), static_cast<std::uint64_t>(count)};
  }

  FIBRIL_KERNEL void merge(const ExtremePosition& later) {
    if (later.stored == 0) return;
    if (stored == 0 || beats(later.best, best, Least)) {
      best = later.best;
      best_at = later.best_at;
    }
    if (stored == 0) first = later.first;
    if (unbroken == stored && later.first == first + unbroken) unbroken += later.unbroken;
    stored += later.stored;
  }

  FIBRIL_KERNEL std::int64_t result(Rest<T> rest, const FoldOptions& /*options*/) const {
    const std::uint64_t gap = first == 0 ? unbroken : 0;
    const bool fill_wins = stored == 0 || beats(rest.fill, best, Least) ||
                           (gap < best_at && !beats(best, rest.fill, Least));
    const std::uint64_t position = rest.exists() && fill_wins ? gap : best_at;
    if (position >= position_limit) {
      refuse_overflow("the flat position of the extreme does not fit int64; give an axis");
    }
    return static_cast<std::int64_t>(position);
  }
};

template <class T>
struct Mean {
  T total{};
  std::int64_t count = 0;

  FIBRIL_KERNEL void add(T value, std::uint64_t /*position*/) { merge({value, 1}); }

  FIBRIL_KERNEL void start(const T* values, std::int64_t size) {
    *this = {sum_of_values<T>(values, size), size};
  }
  FIBRIL_KERNEL void merge(const Mean& later) {
    total += later.total;
    count += later.count;
  }

  FIBRIL_KERNEL T result(Rest<T> rest, const FoldOptions& /*options*/) const {
    const auto stored = static_cast<double>(count);
    if (!rest.exists()) return total / stored;
    if (count == 0) return rest.fill;
    if (!rest.is_vast() && is_finite(rest.fill * rest.count.digits)) {
      return (total + (rest.fill * rest.count.digits)) / (stored + rest.count.digits);
    }
    const Scaled<T> spread{total / (stored + rest.count.digits), -rest.count.exponent};
    return spread.value() + (rest.fill * rest.share(stored));
  }
};

/// Chan, Golub and LeVeque's update. The mean is held as a distance from the first value, since a
/// mean far from zero would be rounded too coarsely for the spread around it.
template <class T>
struct Variance {
  T origin{};
  T mean{};            ///< The mean minus `origin`.
  double squares = 0;  ///< The sum of the squared distances from the mean.
  double count = 0;

  /// The `squares` of a single value: zero, or NaN if the value is not finite.
  FIBRIL_KERNEL static double spread_of(T value) { return std::norm(value * 0.0); }

  FIBRIL_KERNEL void add(T value, std::uint64_t /*position*/) {
    merge({value, {}, spread_of(value), 1});
  }

  FIBRIL_KERNEL void merge(const Variance& later) {
    if (count == 0) {
      *this = later;
    } else if (later.count > 0) {
      const T distance = (later.origin - origin) + (later.mean - mean);
      const double share = later.count / (count + later.count);
      squares += later.squares + (std::norm(distance) * count * share);
      mean += distance * share;
      count += later.count;
    }
  }

  FIBRIL_KERNEL double result(Rest<T> rest, const FoldOptions& options) const {
    double all_squares = squares + (rest.exists() ? spread_of(rest.fill) : 0);
    if (rest.exists() && count > 0) {
      all_squares += std::norm((rest.fill - origin) - mean) * count * rest.share(count);
    }
    const double freedom = std::max(count + rest.count.digits - options.ddof, 0.0);
    if ((count == 0 && !rest.exists()) || (freedom == 0 && options.skip_nan)) return not_a_number;
    const double digits = all_squares / freedom;
    if (options.reduction == Reduction::var)
      return Scaled<double>{digits, -rest.count.exponent}.value();
    return Scaled<double>{std::sqrt(digits), -rest.count.exponent / 2}.value();
  }
};

}  // namespace fibril::summary
