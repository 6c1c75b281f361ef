#include "backend/cpu/compute/softmax.h"

#include <cmath>
#include <functional>
#include <vector>

#include "core/buffer.h"
#include "core/parallel.h"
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

/// Calls `work(run)` on each that is not empty. A thread takes those that start in its part of the
/// values. One that is longer than a part waits until the end, when all can share its chunks.
template <class Work>
void for_each_run(std::span<const std::int64_t> starts, Work work) {
  const Parts parts(starts.back());
  std::vector<Range> giants(parts.size());
  parts.run([&](int part, Range own) {
    std::int64_t polled = own.begin;
    for (auto at = std::ranges::lower_bound(starts, own.begin); *at < own.end; ++at) {
      const Range run{at[0], at[1]};
      if (run.size() > own.size()) {
        giants[part] = run;
      } else if (run.size() > 0) {
        work(run);
      }
      if (run.end - polled < tuning.chunk) continue;
      Interruption::poll();
      polled = run.end;
    }
  });
  for (const Range run : giants) {
    if (run.size() > 0) work(run);
  }
}

template <class T>
void softmax_of(std::span<const std::int64_t> starts, const T* values, T* out) {
  for_each_run(starts, [=](Range run) {
    // Taking off the largest keeps exp from overflowing. A NaN reaches the total in any case.
    const double largest = fold_run_chunks(
        run,
        [=](Range chunk) {
          T most = values[chunk.begin];
          for (std::int64_t i = chunk.begin; i < chunk.end; ++i) most = std::max(most, values[i]);
          return most;
        },
        [](double a, double b) { return std::max(a, b); });
    const double total = fold_run_chunks(
        run,
        [=](Range chunk) {
          return sum_of<double>(chunk.begin, chunk.end, [=](std::int64_t i) {
            return out[i] = static_cast<T>(std::exp(values[i] - largest));
          });
        },
        std::plus());
    for_run_chunks(run, [=](Range chunk) {
      for (std::int64_t i = chunk.begin; i < chunk.end; ++i)
        out[i] = static_cast<T>(out[i] / total);
    });
  });
}

template <class T>
void totals_of(std::span<const std::int64_t> starts, const T* values, T* out) {
  for_each_run(starts, [=](Range run) {
    const double total = fold_run_chunks(
        run,
        [=](Range chunk) {
          return sum_of<double>(chunk.begin, chunk.end, [=](std::int64_t i) { return values[i]; });
        },
        std::plus());
    for_run_chunks(run, [=](Range chunk) {
      std::fill(out + chunk.begin, out + chunk.end, static_cast<T>(total));
    });
  });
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
