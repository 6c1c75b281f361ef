#include "cpu/kernels/softmax.h"

#include <array>
#include <functional>
#include <vector>

#include "core/buffer.h"
#include "core/parallel.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/vectorized.h"
#include "functions/exponential.h"
#include "functions/sums.h"

namespace fibril::cpu {
namespace {

/// Calls `work(its number, chunk)` on the chunks of a run that has several.
void share_chunks(Range run, FunctionRef<void(std::int64_t, Range)> work) {
  parallel_for(ceil_div(run.size(), tuning.chunk), threads_for(run.size()), [&](std::int64_t k) {
    Interruption::poll();
    const std::int64_t begin = run.begin + (k * tuning.chunk);
    work(k, {begin, std::min(begin + tuning.chunk, run.end)});
  });
}

template <class Work>
void for_run_chunks(Range run, Work work) {
  if (run.size() <= tuning.chunk) return work(run);
  share_chunks(run, [&](std::int64_t, Range chunk) { work(chunk); });
}

/// Combines `work(chunk)` in the order of the chunks.
template <class Work, class Combine>
double fold_run_chunks(Range run, Work work, Combine combine) {
  if (run.size() <= tuning.chunk) return work(run);
  std::vector<double> results(ceil_div(run.size(), tuning.chunk));
  share_chunks(run, [&](std::int64_t k, Range chunk) { results[k] = work(chunk); });
  double all = results[0];
  for (const double result : std::span(results).subspan(1)) all = combine(all, result);
  return all;
}

/// Calls `few(starts, scratch)` on groups of neighbouring runs that fit in a tile, and `one(run)`
/// on each longer run. A thread takes the runs that start in its part of the values. A run that is
/// longer than a part is left until the end, when all threads can share its chunks.
template <class Few, class One>
void for_each_run(std::span<const std::int64_t> starts, Few few, One one) {
  const Parts parts(starts.back());
  std::vector<Range> giants(parts.size());
  parts.run([&](int part, Range own) {
    const Scratch scratch(2, starts.back());
    const auto last = std::ranges::lower_bound(starts, own.end);
    for (auto at = std::ranges::lower_bound(starts, own.begin); at < last;) {
      Interruption::poll();
      auto end = at;
      while (end < last && end[1] - *at <= tuning.tile) ++end;
      if (end > at) {
        few(std::span(at, end + 1), scratch);
        at = end;
        continue;
      }
      const Range run{at[0], at[1]};
      ++at;
      if (run.size() > own.size()) {
        giants[part] = run;
      } else {
        one(run);
      }
    }
  });
  for (const Range run : giants) {
    if (run.size() > 0) one(run);
  }
}

/// Sets each entry of `to` to `of_run(the entry's run)`. Entries are counted from starts[0].
template <class OfRun>
void spread_over_runs(std::span<const std::int64_t> starts, double* to, OfRun of_run) {
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    const Range run{starts[k] - starts[0], starts[k + 1] - starts[0]};
    if (run.size() > 0) std::fill(to + run.begin, to + run.end, of_run(run));
  }
}

/// The largest value of a run. It may miss a NaN, which still makes the run's total NaN.
template <class T>
T largest_in(const T* values, Range run) {
  T most = values[run.begin];
  if (run.size() >= 32) {
    std::array<T, 16> lanes;
    lanes.fill(most);
    for (; run.size() >= 16; run.begin += 16) {
#pragma GCC unroll 1
      for (int k = 0; k < 16; ++k) lanes[k] = std::max(lanes[k], values[run.begin + k]);
    }
    most = std::ranges::max(lanes);
  }
  for (std::int64_t i = run.begin; i < run.end; ++i) most = std::max(most, values[i]);
  return most;
}

/// The softmax of several short runs. Subtracting each run's largest value keeps exp from
/// overflowing. Each pass covers all the runs, so that even short runs fill the vector registers.
template <class T>
void softmax_of_few(std::span<const std::int64_t> starts, const T* values, T* out,
                    const Scratch& scratch) {
  vectorized([=, count = starts.back() - starts[0], weights = scratch.column<double>(0),
              of_run = scratch.column<double>(1)] {
    spread_over_runs(starts, of_run, [=](Range run) { return largest_in(values, run); });
    for (std::int64_t i = 0; i < count; ++i) weights[i] = exp_of_negative<T>(values[i] - of_run[i]);
    spread_over_runs(starts, of_run, [=](Range run) {
      return sum_of_values<double>(weights + run.begin, run.size());
    });
    for (std::int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(weights[i] / of_run[i]);
  });
}

template <class T>
void softmax_of_one(Range run, const T* values, T* out) {
  const double largest = fold_run_chunks(
      run, [=](Range chunk) { return vectorized([=] { return largest_in(values, chunk); }); },
      [](double a, double b) { return std::max(a, b); });
  const auto weigh = [=](Range chunk) {
    return vectorized([=] {
      for (std::int64_t i = chunk.begin; i < chunk.end; ++i) {
        out[i] = static_cast<T>(exp_of_negative<T>(values[i] - largest));
      }
      return sum_of_values<double>(out + chunk.begin, chunk.size());
    });
  };
  const double total = fold_run_chunks(run, weigh, std::plus());
  for_run_chunks(run, [=](Range chunk) {
    vectorized([=] {
      for (std::int64_t i = chunk.begin; i < chunk.end; ++i)
        out[i] = static_cast<T>(out[i] / total);
    });
  });
}

template <class T>
void softmax_of(std::span<const std::int64_t> starts, const T* values, T* out) {
  for_each_run(
      starts,
      [=](std::span<const std::int64_t> some, const Scratch& scratch) {
        softmax_of_few(some, values + some[0], out + some[0], scratch);
      },
      [=](Range run) { softmax_of_one(run, values, out); });
}

template <class T>
void totals_of(std::span<const std::int64_t> starts, const T* values, T* out) {
  const auto one = [=](Range run) {
    const double total = fold_run_chunks(
        run, [=](Range chunk) { return sum_of_values<double>(values + chunk.begin, chunk.size()); },
        std::plus());
    for_run_chunks(run, [=](Range chunk) {
      std::fill(out + chunk.begin, out + chunk.end, static_cast<T>(total));
    });
  };
  const auto few = [=](std::span<const std::int64_t> some, const Scratch& /*scratch*/) {
    for (std::size_t k = 0; k + 1 < some.size(); ++k) one({some[k], some[k + 1]});
  };
  for_each_run(starts, few, one);
}

}  // namespace

void softmax_of_runs(std::span<const std::int64_t> starts, const Array& values, void* out) {
  if (values.dtype() == Dtype::float32) {
    return softmax_of(starts, elements<float>(values), static_cast<float*>(out));
  }
  softmax_of(starts, elements<double>(values), static_cast<double*>(out));
}

void totals_of_runs(std::span<const std::int64_t> starts, const Array& values, void* out) {
  if (values.dtype() == Dtype::float32) {
    return totals_of(starts, elements<float>(values), static_cast<float*>(out));
  }
  totals_of(starts, elements<double>(values), static_cast<double*>(out));
}

}  // namespace fibril::cpu
