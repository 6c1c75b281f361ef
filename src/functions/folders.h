// From a reduction's options to the code that folds one group's values, on any device.
#pragma once

#include "functions/folds.h"

namespace fibril {

/// Folds values of type T into a summary, and counts them so as to know how many cells are left.
template <class T, class Summary>
class CountingFolder {
 public:
  using Input = T;
  using Result = decltype(std::declval<Summary>().result({}, std::declval<FoldOptions>()));
  static constexpr bool has_positions = requires { Summary::needs_positions; };
  static constexpr bool starts_runs = requires { &Summary::start; };
  static constexpr bool reads_values = true;
  static constexpr bool is_plain = false;
  static constexpr bool sums_values = false;

  struct State {
    Summary summary{};
    std::int64_t stored = 0;
  };

  explicit CountingFolder(const FoldOptions& options)
      : options_(options),
        fill_(cast_scalar(options.fill, dtype_of<T>).template as<T>()),
        cells_(options.cells.rounded()),
        is_huge_(options.cells.bit_width() > 64),
        skips_fill_(options.skip_nan && is_nan(fill_)) {}

  FIBRIL_KERNEL void add(State& state, T value, std::uint64_t position) const {
    ++state.stored;
    if (!options_.skip_nan || !is_nan(value)) state.summary.add(value, position);
  }

  /// The state of a whole run of values, for a fold that needs no positions. Sums follow the order
  /// in functions/sums.h.
  FIBRIL_KERNEL State of_run(const T* values, std::int64_t count) const {
    State state;
    if constexpr (starts_runs) {
      if (!options_.skip_nan || !holds_nan(values, count)) {
        state.summary.start(values, state.stored = count);
        return state;
      }
    }
    for (std::int64_t i = 0; i < count; ++i) add(state, values[i], 0);
    return state;
  }

  /// The state of a whole run of values, whose positions ascend.
  template <class Positions>
  State of_run(const T* values, Positions positions, std::int64_t count) const {
    return {Summary::of_run(values, positions, count), count};
  }

  FIBRIL_KERNEL static void merge(State& state, const State& later) {
    if (later.stored > 0) state.summary.merge(later.summary);
    state.stored += later.stored;
  }

  FIBRIL_KERNEL Result finish(const State& state) const {
    return state.summary.result(rest_of(state), options_);
  }

  /// Like `finish(state)`, for a group with its own number of cells.
  Result finish(const State& state, std::uint64_t cells) const {
    const std::uint64_t unstored = skips_fill_ ? 0 : cells - state.stored;
    return state.summary.result({fill_, {static_cast<double>(unstored)}, unstored}, options_);
  }

 private:
  FIBRIL_KERNEL static bool holds_nan(const T* values, std::int64_t count) {
    std::int64_t found = 0;
    for (std::int64_t i = 0; i < count; ++i) found += is_nan(values[i]) ? 1 : 0;
    return found > 0;
  }

  FIBRIL_KERNEL summary::Rest<T> rest_of(const State& state) const {
    if (skips_fill_) return {fill_, {}, 0};
    const std::uint64_t wrapped = options_.cells.low_word() - state.stored;
    if (!is_huge_) return {fill_, {static_cast<double>(wrapped)}, wrapped};
    return {fill_, {cells_.digits - static_cast<double>(state.stored), cells_.exponent}, wrapped};
  }

  FoldOptions options_;
  T fill_;
  Scaled<double> cells_;
  bool is_huge_;
  bool skips_fill_;
};

/// A folder for the commonest reductions, which need not count their values because the fill is
/// zero. It sums the values' addends, and divides the total by `divisor`, which gives a mean.
template <class T, class Value = T, Addend Kind = Addend::value>
struct PlainFolder {
  using Input = Value;
  using State = T;
  using Result = T;
  static constexpr bool has_positions = false;
  static constexpr bool starts_runs = true;
  static constexpr bool reads_values = Kind != Addend::one;
  static constexpr bool is_plain = true;
  static constexpr bool sums_values = Kind == Addend::value;

  double divisor = 1;

  FIBRIL_KERNEL static void add(T& total, Value value, std::uint64_t /*position*/) {
    total += addend_of<T, Kind>(value);
  }

  FIBRIL_KERNEL static T of_run(const Value* values, std::int64_t count) {
    if constexpr (reads_values) {
      return sum_of_values<T, Kind>(values, count);
    } else {
      return count;
    }
  }

  FIBRIL_KERNEL static void merge(T& total, T later) { total += later; }

  FIBRIL_KERNEL T finish(T total) const {
    if constexpr (!std::integral<T>) {
      if (divisor != 1) return total / divisor;
    }
    return total;
  }
};

template <class Visit>
auto visit_plain_folder(Dtype dtype, double divisor, Visit visit) {
  if (dtype == Dtype::float32) return visit(PlainFolder<double, float>{divisor});
  return visit_wide(dtype, [&]<class T>() { return visit(PlainFolder<T>{divisor}); });
}

template <Addend Kind, class Visit>
auto visit_norm_folder(Dtype dtype, Visit visit) {
  return dtype == Dtype::float32 ? visit(PlainFolder<double, float, Kind>{})
                                 : visit(PlainFolder<double, double, Kind>{});
}

template <template <class> class Summary, class Visit>
auto visit_wide_folder(const FoldOptions& options, Visit visit) {
  return visit_wide(options.fill.dtype(),
                    [&]<class T>() { return visit(CountingFolder<T, Summary<T>>(options)); });
}

template <template <class> class Summary, class Visit>
auto visit_inexact_folder(const FoldOptions& options, Visit visit) {
  return is_complex(options.fill.dtype())
             ? visit(CountingFolder<ComplexDouble, Summary<ComplexDouble>>(options))
             : visit(CountingFolder<double, Summary<double>>(options));
}

template <template <class, bool> class Summary, class Visit>
auto visit_ordering_folder(const FoldOptions& options, Visit visit) {
  const bool least = options.reduction == Reduction::min || options.reduction == Reduction::argmin;
  const auto of = [&]<class T>() {
    return least ? visit(CountingFolder<T, Summary<T, true>>(options))
                 : visit(CountingFolder<T, Summary<T, false>>(options));
  };
  const Dtype dtype = options.fill.dtype();
  // Comparisons lose nothing in 32 bits, and a register holds twice as many values.
  if (dtype == Dtype::float32) return of.template operator()<float>();
  if (dtype == Dtype::int32) return of.template operator()<std::int32_t>();
  if (is_integer(dtype) && !is_unsigned(dtype)) return of.template operator()<std::int64_t>();
  return visit_wide(dtype, of);
}

/// Calls `visit(folder)`.
template <class Visit>
auto visit_folder(const FoldOptions& options, Visit visit) {
  const Dtype dtype = options.fill.dtype();
  const bool is_plain = !options.skip_nan && !cast_scalar(options.fill, Dtype::bool_).as<bool>();
  switch (options.reduction) {
    case Reduction::sum:
    case Reduction::count:
      if (is_plain) return visit_plain_folder(dtype, 1, visit);
      return visit_wide_folder<summary::Sum>(options, visit);
    case Reduction::entries: return visit(PlainFolder<std::int64_t, std::int64_t, Addend::one>{});
    case Reduction::magnitudes: return visit_norm_folder<Addend::magnitude>(dtype, visit);
    case Reduction::squares: return visit_norm_folder<Addend::square>(dtype, visit);
    case Reduction::any:  // A sum of doubles cannot wrap to 0.
      return visit(CountingFolder<double, summary::Sum<double>>(options));
    case Reduction::prod: return visit_wide_folder<summary::Product>(options, visit);
    case Reduction::min:
    case Reduction::max: return visit_ordering_folder<summary::Extreme>(options, visit);
    case Reduction::argmin:
    case Reduction::argmax: return visit_ordering_folder<summary::ExtremePosition>(options, visit);
    case Reduction::mean:
      if (is_plain && options.cells.to_int64()) {
        return visit_plain_folder(is_inexact(dtype) ? dtype : Dtype::float64,
                                  options.cells.rounded().value(), visit);
      }
      return visit_inexact_folder<summary::Mean>(options, visit);
    default: return visit_inexact_folder<summary::Variance>(options, visit);
  }
}

}  // namespace fibril
