#include "backend/cpu/compute/fold.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>

#include "backend/cpu/simd/values.h"
#include "backend/cpu/simd/vectorized.h"
#include "functions/folds.h"

namespace fibril::cpu {
namespace {

constexpr std::size_t largest_state = 64;

/// Folds values of type T into a summary, and counts them so as to know how many cells are left.
template <class T, class Summary>
class SummaryFold final : public Fold {
 public:
  explicit SummaryFold(const FoldOptions& options)
      : options_(options),
        fill_(cast_scalar(options.fill, dtype_of<T>).template as<T>()),
        cells_(options.cells.rounded()),
        is_huge_(options.cells.bit_width() > 64),
        skips_fill_(options.skip_nan && is_nan(fill_)) {}

  Dtype input() const override { return dtype_of<T>; }
  Dtype output() const override { return dtype_of<Result>; }
  int state_size() const override { return sizeof(State); }
  bool needs_positions() const override { return has_positions; }

  void clear(void* states, std::int64_t count) const override {
    std::uninitialized_fill_n(static_cast<State*>(states), count, State{});
  }

  void add(void* states, const std::int64_t* groups, const void* values,
           const std::uint64_t* positions, std::int64_t count) const override {
    const auto add_entry = [=, in = static_cast<const T*>(values), skip_nan = options_.skip_nan](
                               State& state, std::int64_t i) {
      add_to(state, in[i], has_positions ? positions[i] : 0, skip_nan);
    };
    auto* to = static_cast<State*>(states);
    if (groups != nullptr) {
      for (std::int64_t i = 0; i < count; ++i) add_entry(to[groups[i]], i);
      return;
    }
    State in_registers = *to;
    for (std::int64_t i = 0; i < count; ++i) add_entry(in_registers, i);
    *to = in_registers;
  }

  void start_runs(void* states, const std::int32_t* starts, const void* values,
                  std::int64_t count) const override {
    if constexpr (!has_positions) {
      const auto loop = [=, this] {
        for (std::int64_t run = 0; run < count; ++run) {
          const std::span own(static_cast<const T*>(values) + (starts[run] - starts[0]),
                              starts[run + 1] - starts[run]);
          static_cast<State*>(states)[run] = state_of(own);
        }
      };
      if constexpr (!Complex<T> && requires { &Summary::start; }) return vectorized(loop);
      loop();
    }
  }

  void scatter(void* states, const std::int32_t* groups, const void* values,
               std::int64_t count) const override {
    if constexpr (!has_positions) {
      const bool skip_nan = options_.skip_nan;
      for (std::int64_t i = 0; i < count; ++i) {
        add_to(static_cast<State*>(states)[groups[i]], static_cast<const T*>(values)[i], 0,
               skip_nan);
      }
    }
  }

  void merge(void* states, const void* later, std::int64_t count) const override {
    auto* to = static_cast<State*>(states);
    for (const State& state : std::span(static_cast<const State*>(later), count)) {
      if (state.stored > 0) to->summary.merge(state.summary);
      to++->stored += state.stored;
    }
  }

  void finish(const void* states, void* results, std::int64_t count) const override {
    const auto* from = static_cast<const State*>(states);
    std::transform(from, from + count, static_cast<Result*>(results), [&](const State& state) {
      return state.summary.result(rest_of(state), options_);
    });
  }

 private:
  using Result = decltype(Summary{}.result({}, std::declval<FoldOptions>()));
  static constexpr bool has_positions = requires { Summary::needs_positions; };

  struct State {
    Summary summary{};
    std::int64_t stored = 0;
  };
  static_assert(sizeof(State) <= largest_state);

  static void add_to(State& state, T value, std::uint64_t position, bool skip_nan) {
    ++state.stored;
    if (!skip_nan || !is_nan(value)) state.summary.add(value, position);
  }

  State state_of(std::span<const T> run) const {
    State state;
    if constexpr (requires { state.summary.start(run.data(), 0); }) {
      if (!options_.skip_nan) {
        state.summary.start(run.data(), state.stored = std::ssize(run));
        return state;
      }
    }
    for (const T value : run) add_to(state, value, 0, options_.skip_nan);
    return state;
  }

  summary::Rest<T> rest_of(const State& state) const {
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

/// The commonest folds need not count their values, since the fill is zero: a sum, a mean, which
/// divides that by the cells, and a count of the entries, which takes each value as 1.
template <class T, class Input = T, bool ReadsValues = true>
class PlainSum final : public Fold {
 public:
  explicit PlainSum(double divisor = 1) : divisor_(divisor) {}

  Dtype input() const override { return dtype_of<Input>; }
  Dtype output() const override { return dtype_of<T>; }
  int state_size() const override { return sizeof(T); }
  bool needs_positions() const override { return false; }
  bool reads_values() const override { return ReadsValues; }
  bool is_plain_sum() const override { return ReadsValues; }

  void clear(void* states, std::int64_t count) const override {
    std::memset(states, 0, count * sizeof(T));
  }

  void start_runs(void* states, const std::int32_t* starts, const void* values,
                  std::int64_t count) const override {
    vectorized([=] {
      for (std::int64_t run = 0; run < count; ++run) {
        static_cast<T*>(states)[run] =
            total(values, starts[run] - starts[0], starts[run + 1] - starts[0]);
      }
    });
  }

  void scatter(void* states, const std::int32_t* groups, const void* values,
               std::int64_t count) const override {
    add_to_groups(static_cast<T*>(states), groups, values, count);
  }

  void add(void* states, const std::int64_t* groups, const void* values,
           const std::uint64_t* /*positions*/, std::int64_t count) const override {
    if (groups != nullptr) return add_to_groups(static_cast<T*>(states), groups, values, count);
    *static_cast<T*>(states) += total(values, 0, count);
  }

  void merge(void* states, const void* later, std::int64_t count) const override {
    auto* totals = static_cast<T*>(states);
    std::transform(totals, totals + count, static_cast<const T*>(later), totals, std::plus{});
  }

  void finish(const void* states, void* results, std::int64_t count) const override {
    const auto* totals = static_cast<const T*>(states);
    if constexpr (!std::integral<T>) {
      if (divisor_ != 1) {
        std::transform(totals, totals + count, static_cast<T*>(results),
                       [by = divisor_](T total) { return total / by; });
        return;
      }
    }
    std::copy_n(totals, count, static_cast<T*>(results));
  }

 private:
  static T total(const void* values, std::int64_t begin, std::int64_t end) {
    if constexpr (!ReadsValues) return end - begin;
    return sum_of_values<T>(static_cast<const Input*>(values) + begin, end - begin);
  }

  template <class Group>
  static void add_to_groups(T* totals, const Group* groups, const void* values,
                            std::int64_t count) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) {
      totals[groups[i]] += ReadsValues ? static_cast<const Input*>(values)[i] : T{1};
    }
  }

  double divisor_;
};

std::unique_ptr<Fold> plain_sum(Dtype dtype, double divisor = 1) {
  if (dtype == Dtype::float32) return std::make_unique<PlainSum<double, float>>(divisor);
  return visit_wide(dtype, [&]<class T>() -> std::unique_ptr<Fold> {
    return std::make_unique<PlainSum<T>>(divisor);
  });
}

template <template <class> class Summary, class T>
std::unique_ptr<Fold> fold_of(const FoldOptions& options) {
  return std::make_unique<SummaryFold<T, Summary<T>>>(options);
}

template <template <class, bool> class Summary>
std::unique_ptr<Fold> ordering_fold(const FoldOptions& options, bool least) {
  const auto make = [&]<class T>() -> std::unique_ptr<Fold> {
    if (least) return std::make_unique<SummaryFold<T, Summary<T, true>>>(options);
    return std::make_unique<SummaryFold<T, Summary<T, false>>>(options);
  };
  const Dtype dtype = options.fill.dtype();
  if (is_integer(dtype) && !is_unsigned(dtype)) return make.template operator()<std::int64_t>();
  return visit_wide(dtype, make);
}

template <template <class> class Summary>
std::unique_ptr<Fold> wide_fold(const FoldOptions& options) {
  return visit_wide(options.fill.dtype(), [&]<class T>() { return fold_of<Summary, T>(options); });
}

template <template <class> class Summary>
std::unique_ptr<Fold> inexact_fold(const FoldOptions& options) {
  return is_complex(options.fill.dtype()) ? fold_of<Summary, ComplexDouble>(options)
                                          : fold_of<Summary, double>(options);
}

}  // namespace

std::unique_ptr<Fold> make_fold(const FoldOptions& options) {
  const bool least = options.reduction == Reduction::min || options.reduction == Reduction::argmin;
  switch (options.reduction) {
    case Reduction::sum:
    case Reduction::count:
      if (is_zero(options.fill) && !options.skip_nan) return plain_sum(options.fill.dtype());
      return wide_fold<summary::Sum>(options);
    case Reduction::entries: return std::make_unique<PlainSum<std::int64_t, std::int64_t, false>>();
    case Reduction::any: return fold_of<summary::Sum, double>(options);  // Which cannot wrap to 0.
    case Reduction::prod: return wide_fold<summary::Product>(options);
    case Reduction::min:
    case Reduction::max: return ordering_fold<summary::Extreme>(options, least);
    case Reduction::argmin:
    case Reduction::argmax: return ordering_fold<summary::ExtremePosition>(options, least);
    case Reduction::mean:
      if (is_zero(options.fill) && !options.skip_nan && options.cells.to_int64()) {
        return plain_sum(is_inexact(options.fill.dtype()) ? options.fill.dtype() : Dtype::float64,
                         options.cells.rounded().value());
      }
      return inexact_fold<summary::Mean>(options);
    default: return inexact_fold<summary::Variance>(options);
  }
}

Scalar result_of_nothing(const Fold& fold, Dtype dtype) {
  alignas(16) std::array<std::byte, largest_state> state;
  alignas(16) std::array<std::byte, 16> result;
  fold.clear(state.data(), 1);
  fold.finish(state.data(), result.data(), 1);
  return cast_scalar({fold.output(), result.data()}, dtype);
}

void States::finish(Range states, const Buffer& results, std::int64_t at) const {
  if (results.dtype() == fold_.output()) {
    return fold_.finish((*this)[states.begin], results.at(at), states.size());
  }
  constexpr std::int64_t step = 256;
  alignas(16) std::array<std::byte, 16 * step> wide;
  for (std::int64_t done = 0; done < states.size(); done += step) {
    const std::int64_t count = std::min(step, states.size() - done);
    fold_.finish((*this)[states.begin + done], wide.data(), count);
    cast_elements({fold_.output(), wide.data(), count}, {0, count}, results.dtype(),
                  results.at(at + done));
  }
}

Array States::merge_chunks(int chunks, std::int64_t cells, Dtype dtype) const {
  const Buffer results(dtype, cells);
  for_each_part(cells, [&](Range part) {
    for_each_tile(part, [&](Range range) {
      for (int chunk = 1; chunk < chunks; ++chunk) {
        fold_.merge((*this)[range.begin], (*this)[(chunk * cells) + range.begin], range.size());
      }
      finish(range, results, range.begin);
    });
  });
  return results.array();
}

}  // namespace fibril::cpu
