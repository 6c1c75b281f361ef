#include "backend/cpu/compute/fold.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>

#include "backend/cpu/compute/summaries.h"
#include "backend/cpu/simd/values.h"

namespace fibril::cpu {
namespace {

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
    const auto add_to = [=, in = static_cast<const T*>(values), skip_nan = options_.skip_nan](
                            State& state, std::int64_t i) {
      ++state.stored;
      if (!skip_nan || !is_nan(in[i])) state.summary.add(in[i], has_positions ? positions[i] : 0);
    };
    auto* to = static_cast<State*>(states);
    if (groups != nullptr) {
      for (std::int64_t i = 0; i < count; ++i) add_to(to[groups[i]], i);
      return;
    }
    State in_registers = *to;
    for (std::int64_t i = 0; i < count; ++i) add_to(in_registers, i);
    *to = in_registers;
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

/// The commonest fold, a sum with a fill of zero, has no need to count its values.
template <class T>
class PlainSum final : public Fold {
 public:
  Dtype input() const override { return dtype_of<T>; }
  Dtype output() const override { return dtype_of<T>; }
  int state_size() const override { return sizeof(T); }
  bool needs_positions() const override { return false; }

  void clear(void* states, std::int64_t count) const override {
    std::memset(states, 0, count * sizeof(T));
  }

  void add(void* states, const std::int64_t* groups, const void* values,
           const std::uint64_t* /*positions*/, std::int64_t count) const override {
    auto* totals = static_cast<T*>(states);
    const auto* in = static_cast<const T*>(values);
    if (groups == nullptr) {
      *totals = std::reduce(in, in + count, *totals);
    } else {
      for (std::int64_t i = 0; i < count; ++i) totals[groups[i]] += in[i];
    }
  }

  void merge(void* states, const void* later, std::int64_t count) const override {
    auto* totals = static_cast<T*>(states);
    std::transform(totals, totals + count, static_cast<const T*>(later), totals, std::plus{});
  }

  void finish(const void* states, void* results, std::int64_t count) const override {
    std::memcpy(results, states, count * sizeof(T));
  }
};

std::unique_ptr<Fold> plain_sum(Dtype dtype) {
  return visit_wide(
      dtype, []<class T>() -> std::unique_ptr<Fold> { return std::make_unique<PlainSum<T>>(); });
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
    case Reduction::any: return fold_of<summary::Sum, double>(options);  // Which cannot wrap to 0.
    case Reduction::prod: return wide_fold<summary::Product>(options);
    case Reduction::min:
    case Reduction::max: return ordering_fold<summary::Extreme>(options, least);
    case Reduction::argmin:
    case Reduction::argmax: return ordering_fold<summary::ExtremePosition>(options, least);
    case Reduction::mean: return inexact_fold<summary::Mean>(options);
    default: return inexact_fold<summary::Variance>(options);
  }
}

}  // namespace fibril::cpu
