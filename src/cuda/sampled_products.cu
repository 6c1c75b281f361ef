// Dense factors multiplied at the entries of a mask, as in SDDMM, in the order of cpu/simd/dots.h.
#include "core/shape.h"
#include "cuda/entries.h"
#include "cuda/factors.cuh"
#include "functions/sums.h"

namespace fibril::cuda {
namespace {

/// The terms of one entry's sum. There are at least two factors, whose rows are found once.
template <class Cell, class Sum>
class DotTerms {
 public:
  FIBRIL_KERNEL DotTerms(const FactorTable& factors, std::int64_t entry)
      : factors_(factors),
        entry_(entry),
        first_(factors[0].row<Cell>(entry)),
        second_(factors[1].row<Cell>(entry)) {}

  FIBRIL_KERNEL Sum operator()(std::int64_t k) const {
    Sum term =
        times<Sum>(first_[k * factors_[0].column_stride], second_[k * factors_[1].column_stride]);
    for (int f = 2; f < factors_.size(); ++f) {
      term =
          times<Sum>(term, factors_[f].template row<Cell>(entry_)[k * factors_[f].column_stride]);
    }
    return term;
  }

 private:
  const FactorTable& factors_;
  std::int64_t entry_;
  const Cell* first_;
  const Cell* second_;
};

/// Adds up the lanes' partial totals and the remaining terms `rest`, in the order of the CPU's
/// `Dots`.
template <int Lanes, class Sum, class Terms>
FIBRIL_KERNEL Sum finish_dot(Sum* lanes, Range rest, const Terms& term) {
  for (int half = Lanes / 2; half >= 4; half /= 2) {
    const bool has_round = rest.size() >= half;
    for (int k = 0; k < half; ++k) {
      lanes[k] += lanes[half + k];
      if (has_round) lanes[k] += term(rest.begin++);
    }
  }
  Sum dot = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  for (std::int64_t k = rest.begin; k < rest.end; ++k) dot += term(k);
  return dot;
}

/// Neighbouring threads take the lanes of one entry, and so read neighbouring cells of its rows.
template <class Cell, class Sum>
void sample_reals(FactorTable factors, std::int64_t length, const Array& result) {
  const std::int64_t count = result.size();
  const std::int64_t chunk = tuning.chunk;
  const Cells out(result);
  for_each_task(ceil_div(count, block_size), [=] FIBRIL_KERNEL(std::int64_t task) {
    constexpr int lanes = 64 / sizeof(Sum);
    constexpr int pitch = lanes + 1;  // The padding avoids shared-memory bank conflicts.
    FIBRIL_BLOCK_ARRAY(Sum, dealt, block_size * pitch);
    FIBRIL_BLOCK_ARRAY(Sum, sums, block_size);
    const Range own{task * block_size, std::min(count, (task + 1) * block_size)};
    for (std::int64_t begin = 0; begin < length; begin += chunk) {
      const std::int64_t end = std::min(begin + chunk, length);
      const std::int64_t rounds_end = end - ((end - begin) % lanes);
      wait_for_block();
      share({0, own.size() * lanes}, [&](std::int64_t n) {
        const DotTerms<Cell, Sum> term(factors, own.begin + (n / lanes));
        Sum total{};
        for (std::int64_t k = begin + (n % lanes); k < rounds_end; k += lanes) total += term(k);
        dealt[(n / lanes * pitch) + (n % lanes)] = total;
      });
      wait_for_block();
      share({0, own.size()}, [&](std::int64_t e) {
        const DotTerms<Cell, Sum> term(factors, own.begin + e);
        const Sum dot = finish_dot<lanes>(dealt + (e * pitch), {rounds_end, end}, term);
        sums[e] = begin == 0 ? dot : sums[e] + dot;
        if (end == length) out.set(own.begin + e, sums[e]);
      });
    }
  });
}

template <class Sum>
void sample_others(FactorTable factors, std::int64_t length, const Array& result) {
  const std::int64_t chunk = tuning.chunk;
  const Cells out(result);
  for_each_index(result.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    const DotTerms<Sum, Sum> term(factors, i);
    Sum total{};
    for (std::int64_t begin = 0; begin < length; begin += chunk) {
      total += sum_of<Sum>(begin, std::min(begin + chunk, length), term);
    }
    out.set(i, total);
  });
}

/// A factor's cells with each row's summed cells side by side.
Array cells_by_rows(const SampledOperand& factor) {
  const Tensor& tensor = factor.tensor;
  const Axes order = joined(factor.keys, factor.summed);
  const Layout wanted(tensor.shape(), listed_format(joined(order, other_axes(order, tensor.ndim())),
                                                    tensor.ndim()));
  if (wanted.orders_like(layout_of(tensor))) return tensor.storage().values();
  return change_layout(tensor, plan_layout(layout_of(tensor), wanted), wanted, false)
      .storage()
      .values();
}

}  // namespace

Array sample_dense(const Tensor& mask, std::span<const SampledOperand> operands, Dtype sum,
                   Dtype result) {
  const Call call(mask);
  const Entries entries = entries_by_axis(mask);
  const std::array<Array, 1> in_order{};
  std::int64_t length = 1;
  Factors factors;
  for (const SampledOperand& factor : operands) {
    const Shape& shape = factor.tensor.shape();
    const std::int64_t own = merged_extent(items_at(shape, factor.summed));
    length = std::max(length, own);
    Shape strides = strides_of(joined(items_at(shape, factor.keys), {own}));
    const std::int64_t step = strides.back();
    strides.pop_back();
    factors.add(cells_by_rows(factor),
                {items_at(entries.columns, factor.mask_axes), strides, entries.size()},
                {in_order, {step}, own});
  }
  const Array sums = allocate(result, entries.size());
  fibers::NumberTypes{operands[0].tensor.dtype(), sum}.visit([&]<class Cell, class Sum>() {
    if constexpr (std::floating_point<Sum>) {
      sample_reals<Cell, Sum>(factors.table(), length, sums);
    } else {
      sample_others<OnDevice<Sum>>(factors.table(), length, sums);
    }
  });
  return sums;
}

}  // namespace fibril::cuda
