// Scaling each fiber by a total of its own: softmax and normalize.
#include <limits>

#include "core/shape.h"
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

template <class T>
struct TotalOfValues {
  FIBRIL_KERNEL double operator()(Range piece) const {
    return sum_of_values<double>(values + piece.begin, piece.size());
  }

  const T* values;
};

/// A NaN may be passed over, since it reaches the total in any case.
template <class T>
struct LargestOfValues {
  FIBRIL_KERNEL double operator()(Range piece) const {
    T most = -std::numeric_limits<T>::infinity();
    for (std::int64_t i = piece.begin; i < piece.end; ++i) most = std::max(most, values[i]);
    return most;
  }

  const T* values;
};

struct KeepLarger {
  FIBRIL_KERNEL void operator()(double& most, double later) const { most = std::max(most, later); }
};

template <class Merge, class TotalOf>
Array one_double_for_each(const Pieces& pieces, TotalOf total_of) {
  const Array totals = allocate(Dtype::float64, pieces.runs);
  total_runs<double, Merge>(pieces, 1, PieceByPiece<TotalOf>{pieces, total_of},
                            WriteTotals{ArrayView(totals)});
  return totals;
}

template <class T>
void softmax_of_lines(const Lines& lines, T* out) {
  const Pieces pieces(lines.starts, lines.sorted, {});
  const std::int64_t count = lines.owners.size();
  const T* values = address_as<const T>(lines.sorted.entries.values);
  const Array peaks = one_double_for_each<KeepLarger>(pieces, LargestOfValues<T>{values});
  const Array weights = allocate(Dtype::float64, count);
  const double* peak = address_as<const double>(peaks);
  double* weight = address_as<double>(weights);
  const Column owner(lines.owners);
  const Column starts(lines.starts);
  const std::int64_t tile = tuning.tile;
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    const double exact = exp_of_negative<T>(values[i] - peak[owner[i]]);
    // The CPU keeps the weights of a line that is longer than a tile in the result's own array.
    weight[i] = starts[owner[i] + 1] - starts[owner[i]] > tile ? static_cast<T>(exact) : exact;
  });
  const Array totals = one_double_for_each<AddTotals>(pieces, TotalOfValues<double>{weight});
  const double* total = address_as<const double>(totals);
  const Column place(lines.sorted.order);
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    out[place[i]] = static_cast<T>(weight[i] / total[owner[i]]);
  });
}

template <class T>
void totals_of_lines(const Lines& lines, T* out) {
  const Array totals = one_double_for_each<AddTotals>(
      {lines.starts, lines.sorted, {}},
      TotalOfValues<T>{address_as<const T>(lines.sorted.entries.values)});
  const double* total = address_as<const double>(totals);
  const Column owner(lines.owners);
  const Column place(lines.sorted.order);
  for_each_index(lines.owners.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    out[place[i]] = static_cast<T>(total[owner[i]]);
  });
}

/// The terms are dealt round 16 totals, which are added as in cpu/kernels/normalize.cpp.
template <class T>
FIBRIL_KERNEL double total_of_powers(const T* values, std::int64_t count, bool squares) {
  std::array<double, 16> lanes{};
  for (std::int64_t first = 0; first < count; first += 16) {
    for (int k = 0; k < 16; ++k) {
      const double value = first + k < count ? values[first + k] : 0;
      lanes[k] += squares ? value * value : std::abs(value);
    }
  }
  const auto of = [&](int k) { return (lanes[k] + lanes[k + 4]) + (lanes[k + 8] + lanes[k + 12]); };
  return (of(0) + of(2)) + (of(1) + of(3));
}

template <class T>
std::optional<Array> normalize_fibers(const Array& starts, const Array& values, bool squares) {
  const Array norms = allocate(Dtype::float64, starts.size() - 1);
  const Findings findings(1);
  std::int64_t* has_failed = findings[0];
  constexpr bool may_be_unsafe = std::same_as<T, double>;
  const Column at(starts);
  const T* in = address_as<const T>(values);
  double* norm = address_as<double>(norms);
  const std::int64_t chunk = tuning.chunk;
  for_each_index(norms.size(), [=] FIBRIL_KERNEL(std::int64_t fiber) {
    const std::int64_t length = at[fiber + 1] - at[fiber];
    if (length > chunk) return raise_to(has_failed, 1);
    const double total = total_of_powers(in + at[fiber], length, squares);
    if (may_be_unsafe && length > 0 && !is_safe_total(total)) raise_to(has_failed, 1);
    norm[fiber] = total == 0 ? 1 : squares ? std::sqrt(total) : total;
  });
  if ((may_be_unsafe || values.size() > chunk) && findings.read()[0] != 0) return std::nullopt;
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
