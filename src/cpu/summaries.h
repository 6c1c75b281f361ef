// The state of each reduction. One starts out summing up nothing, takes entries with `add` and
// later states with `merge`, and gives its `result` once it is told of the cells that are not
// stored.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "core/errors.h"
#include "core/numbers.h"
#include "cpu/fold.h"

namespace fibril::cpu::summary {

/// The unstored cells of a group. There may be more than a word, or even a double, can count.
template <class T>
struct Rest {
  T fill;
  long double count;

  /// The count, or else a number of at least 2^63 that equals it modulo 2^63.
  std::uint64_t word;
};

template <class T>
using Extended = std::conditional_t<Complex<T>, std::complex<long double>, long double>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class T>
struct Sum {
  T total{};

  void add(T value, std::uint64_t /*position*/) { total += value; }
  void merge(const Sum& later) { total += later.total; }

  T result(Rest<T> rest, const FoldOptions& options) const {
    if constexpr (std::integral<T>) {
      const bool overflows = rest.fill != 0 && rest.word >= position_limit - total;
      if (options.reduction == Reduction::count && overflows) {
        throw Overflow("a count of up to ", options.cells, " cells does not fit int64; ",
                       "sum with a floating-point dtype instead");
      }
      return total + (rest.fill * rest.word);
    } else {
      if (rest.word == 0) return total;
      return T(Extended<T>(total) + (Extended<T>(rest.fill) * rest.count));
    }
  }
};

template <class T>
struct Product {
  T total{1};

  void add(T value, std::uint64_t /*position*/) { total = times(total, value); }
  void merge(const Product& later) { total = times(total, later.total); }

  T result(Rest<T> rest, const FoldOptions& /*options*/) const {
    if (rest.word == 0) return total;
    if (rest.fill == T{}) return times(total, rest.fill);
    if constexpr (std::floating_point<T>) {
      const T power = std::pow(std::abs(rest.fill), static_cast<T>(rest.count));
      return total * (rest.word % 2 == 1 ? std::copysign(power, rest.fill) : power);
    } else {
      T product = total;
      for (T square = rest.fill; rest.word > 0; rest.word /= 2, square = times(square, square)) {
        if (rest.word % 2 == 1) product = times(product, square);
      }
      return product;
    }
  }
};

template <class T, bool Least>
struct Extreme {
  T best{};
  bool exists = false;

  void add(T value, std::uint64_t /*position*/) {
    best = !exists || beats(value, best, Least) ? value : best;
    exists = true;
  }

  void merge(const Extreme& later) {
    if (later.exists) add(later.best, 0);
  }

  T result(Rest<T> rest, const FoldOptions& /*options*/) const {
    Extreme all = *this;
    all.merge({rest.fill, rest.word > 0});
    return all.exists ? all.best : cast<T>(not_a_number);
  }
};

/// The first position of the extreme, which may be the first that is not stored.
template <class T, bool Least>
struct ExtremePosition {
  static constexpr bool needs_positions = true;

  T best{};
  std::uint64_t best_at = 0;

  // The stored positions begin with `unbroken` in a row from `first` on.
  std::uint64_t first = 0;
  std::uint64_t unbroken = 0;
  std::uint64_t stored = 0;

  void add(T value, std::uint64_t position) { merge({value, position, position, 1, 1}); }

  void merge(const ExtremePosition& later) {
    if (later.stored == 0) return;
    if (stored == 0 || beats(later.best, best, Least)) {
      best = later.best;
      best_at = later.best_at;
    }
    if (stored == 0) first = later.first;
    if (unbroken == stored && later.first == first + unbroken) unbroken += later.unbroken;
    stored += later.stored;
  }

  std::int64_t result(Rest<T> rest, const FoldOptions& /*options*/) const {
    const std::uint64_t gap = first == 0 ? unbroken : 0;
    const bool fill_wins = stored == 0 || beats(rest.fill, best, Least) ||
                           (gap < best_at && !beats(best, rest.fill, Least));
    const std::uint64_t position = rest.word > 0 && fill_wins ? gap : best_at;
    if (position >= position_limit) {
      throw Overflow("the flat position of the extreme does not fit int64; give an axis");
    }
    return static_cast<std::int64_t>(position);
  }
};

template <class T>
struct Mean {
  T total{};
  std::int64_t count = 0;

  void add(T value, std::uint64_t /*position*/) { merge({value, 1}); }

  void merge(const Mean& later) {
    total += later.total;
    count += later.count;
  }

  T result(Rest<T> rest, const FoldOptions& /*options*/) const {
    const Extended<T> unstored = Extended<T>(rest.word == 0 ? T{} : rest.fill) * rest.count;
    return T((Extended<T>(total) + unstored) / (count + rest.count));
  }
};

/// Chan, Golub and LeVeque's update, which loses nothing to a mean far from zero.
template <class T>
struct Variance {
  T mean{};
  double squares = 0;  ///< Of the distances from the mean.
  double count = 0;

  /// Its own distance from its mean is zero, or NaN if it is not finite.
  static double spread_of(T value) { return std::norm(value * 0.0); }

  void add(T value, std::uint64_t /*position*/) { merge({value, spread_of(value), 1}); }

  void merge(const Variance& later) {
    if (later.count == 0) return;
    const T distance = later.mean - mean;
    const double share = later.count / (count + later.count);
    squares += later.squares + (count == 0 ? 0 : std::norm(distance) * count * share);
    mean += distance * share;
    count += later.count;
  }

  double result(Rest<T> rest, const FoldOptions& options) const {
    const long double cells = count + rest.count;
    long double all_squares = squares + (rest.word > 0 ? spread_of(rest.fill) : 0);
    if (rest.word > 0 && count > 0) {
      all_squares += std::norm(rest.fill - mean) * count * (rest.count / cells);
    }
    const long double freedom = std::max<long double>(cells - options.ddof, 0);
    if (cells == 0 || (freedom == 0 && options.skip_nan)) return not_a_number;
    const long double variance = all_squares / freedom;
    return static_cast<double>(options.reduction == Reduction::var ? variance
                                                                   : std::sqrt(variance));
  }
};

}  // namespace fibril::cpu::summary
