// Scaling each fiber by a total of its own: softmax and normalize. The totals come from
// `fold_runs`, so they may round differently from the CPU's.
#include <limits>

#include "core/shape.h"
#include "cuda/fold_runs.cuh"
#include "cuda/runs.cuh"
#include "functions/exponential.h"
#include "functions/sums.h"
#include "plan/kernels.h"

namespace fibril::cuda {
namespace {

/// The entries that differ only on one axis, as runs.
struct Lines {
  Lines(const Tensor& pattern, int axis, const Array& given) {
    const Layout& layout = layout_of(pattern);
    if (layout.levels().back().axis == axis &&
        kernel_for(layout, pattern.nnz()) == Kernel::fibers) {
      starts = starts_of_fibers(pattern);
    } else {
      const Axes others = layout.in_level_order(other_axes({axis}, layout.rank()));
      sorted = sorted_on(pattern, others);
      starts = starts_of_runs(sorted.entries, others);
    }
    sorted.entries = {{}, gather(given, sorted.order)};
    owners = expand_parents(starts, given.size());
  }

  SortedEntries sorted;
  Array starts;
  Array owners;
};

enum class Term : std::uint8_t { value, magnitude, square };

template <class T>
struct TotalOf {
  using State = double;

  FIBRIL_KERNEL double of(Range entries) const {
    double total = 0;
    for (std::int64_t i = entries.begin; i < entries.end; ++i) {
      const double x = values[i];
      total += term == Term::value ? x : term == Term::square ? x * x : std::abs(x);
    }
    return total;
  }

  FIBRIL_KERNEL void merge(double& total, double later) const { total += later; }

  const T* values;
  Term term = Term::value;
};

/// A fold for the largest value of a run. It may miss a NaN, which still makes the run's total NaN.
template <class T>
struct LargestOf {
  using State = double;

  FIBRIL_KERNEL double of(Range entries) const {
    double most = -std::numeric_limits<double>::infinity();
    for (std::int64_t i = entries.begin; i < entries.end; ++i) merge(most, values[i]);
    return most;
  }

  FIBRIL_KERNEL void merge(double& most, double later) const { most = std::max(most, later); }

  const T* values;
};

struct WriteDouble {
  FIBRIL_KERNEL void operator()(std::int64_t run, double total) const { totals[run] = total; }

  double* totals;
};

template <class Fold>
Array double_for_each_run(const Array& starts, std::int64_t count, const Fold& fold) {
  const Array totals = allocate(Dtype::float64, starts.size() - 1);
  fold_runs(starts, count, fold, WriteDouble{address_as<double>(totals)});
  return totals;
}

template <class T>
void softmax_of_lines(const Lines& lines, T* out) {
  const std::int64_t count = lines.owners.size();
  const T* values = address_as<const T>(lines.sorted.entries.values);
  const Array peaks = double_for_each_run(lines.starts, count, LargestOf<T>{values});
  const Array weights = allocate(Dtype::float64, count);
  const double* peak = address_as<const double>(peaks);
  double* weight = address_as<double>(weights);
  const Column owner(lines.owners);
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    weight[i] = exp_of_negative<T>(values[i] - peak[owner[i]]);
  });
  const Array totals = double_for_each_run(lines.starts, count, TotalOf<double>{weight});
  const double* total = address_as<const double>(totals);
  const Column place(lines.sorted.order);
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    out[place[i]] = static_cast<T>(weight[i] / total[owner[i]]);
  });
}

template <class T>
void totals_of_lines(const Lines& lines, T* out) {
  const T* values = address_as<const T>(lines.sorted.entries.values);
  const Array totals = double_for_each_run(lines.starts, lines.owners.size(), TotalOf<T>{values});
  const double* total = address_as<const double>(totals);
  const Column owner(lines.owners);
  const Column place(lines.sorted.order);
  for_each_index(lines.owners.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    out[place[i]] = static_cast<T>(total[owner[i]]);
  });
}

/// Divides each value by its fiber's norm. Returns nothing if a total of float64 values may have
/// overflowed or underflowed.
template <class T>
std::optional<Array> normalize_fibers(const Array& starts, const Array& values, bool squares) {
  const T* in = address_as<const T>(values);
  const TotalOf<T> powers{in, squares ? Term::square : Term::magnitude};
  const Array norms = double_for_each_run(starts, values.size(), powers);
  const Findings findings(1);
  std::int64_t* has_failed = findings[0];
  constexpr bool may_be_unsafe = std::same_as<T, double>;
  const Column at(starts);
  double* norm = address_as<double>(norms);
  for_each_index(norms.size(), [=] FIBRIL_KERNEL(std::int64_t fiber) {
    const double total = norm[fiber];
    if (may_be_unsafe && at[fiber + 1] > at[fiber] && !is_safe_total(total))
      raise_to(has_failed, 1);
    norm[fiber] = total == 0 ? 1 : squares ? std::sqrt(total) : total;
  });
  if (may_be_unsafe && findings.read()[0] != 0) return std::nullopt;
  const Array owners = expand_parents(starts, values.size());
  const Array results = allocate(values.dtype(), values.size());
  const Column owner(owners);
  T* out = address_as<T>(results);
  for_each_index(values.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    out[i] = static_cast<T>(in[i] / norm[owner[i]]);
  });
  return results;
}

}  // namespace

void softmax(const Tensor& pattern, int axis, const Array& values, MutableArrayView out) {
  const Call call(pattern, values, out);
  const Lines lines(pattern, axis, values);
  if (out.dtype() == Dtype::float32)
    return softmax_of_lines(lines, static_cast<float*>(out.address()));
  softmax_of_lines(lines, static_cast<double*>(out.address()));
}

void fiber_totals(const Tensor& pattern, int axis, const Array& values, MutableArrayView out) {
  const Call call(pattern, values, out);
  const Lines lines(pattern, axis, values);
  if (out.dtype() == Dtype::float32)
    return totals_of_lines(lines, static_cast<float*>(out.address()));
  totals_of_lines(lines, static_cast<double*>(out.address()));
}

std::optional<Array> normalize(const Tensor& tensor, int order) {
  const Call call(tensor);
  const auto kernel =
      tensor.dtype() == Dtype::float32 ? normalize_fibers<float> : normalize_fibers<double>;
  return kernel(starts_of_fibers(tensor), tensor.storage().values(), order == 2);
}

}  // namespace fibril::cuda
