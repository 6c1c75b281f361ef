#include "backend/backend.h"
#include "cpu/kernels/masked_product.h"
#include "cpu/kernels/sampled_dense.h"
#include "cpu/kernels/sampled_pair.h"
#include "cpu/kernels/transpose.h"
#include "cpu/kernels/view.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

/// Casts the operands to `sum`, or to float32 if `sum` is float64 and float32 holds them all.
/// Kernels widen float32 as they read it, which halves the memory traffic.
void cast_for_sampling(std::span<SampledOperand> operands, Dtype sum) {
  const bool are_floats =
      sum == Dtype::float64 && std::ranges::all_of(operands, [](const SampledOperand& operand) {
        return promote(operand.tensor.dtype(), Dtype::float32) == Dtype::float32;
      });
  for (SampledOperand& operand : operands) {
    operand.tensor = cast_values(operand.tensor, are_floats ? Dtype::float32 : sum);
  }
}

bool is_narrow_matrix(const Tensor& tensor) {
  return tensor.ndim() == 2 && has_narrow_table(layout_of(tensor), tensor.nnz());
}

bool is_keyed_matrix(const SampledOperand& operand) {
  return operand.keys.size() == 1 && is_narrow_matrix(operand.tensor);
}

bool has_key_outermost(const SampledOperand& operand) {
  return layout_of(operand.tensor).levels()[0].axis == operand.keys[0];
}

/// The fast path for three matrices, or nullopt if it does not apply. "Rows" here are the mask's
/// fibers, and `left` is the operand that shares the mask's first level.
std::optional<Samples> sample_matrices(const Tensor& mask, std::array<SampledOperand, 2> pair,
                                       Dtype wide) {
  auto& [left, right] = pair;
  if (!is_narrow_matrix(mask) || !std::ranges::all_of(pair, is_keyed_matrix) ||
      left.mask_axes == right.mask_axes) {
    return std::nullopt;
  }
  if (left.mask_axes[0] != layout_of(mask).levels()[0].axis) std::swap(left, right);
  const std::int64_t summed = right.tensor.shape()[right.summed[0]];
  const std::int64_t columns = right.tensor.shape()[right.keys[0]];
  const std::int64_t entries = mask.nnz() + left.tensor.nnz() + right.tensor.nnz();
  if (!is_worth_a_table(std::max(summed, columns), entries)) return std::nullopt;

  // Compare how often each kernel reads an entry of `right`, plus the cost of transposing `right`
  // for the kernel that needs it the other way.
  constexpr double transposing_price = 8;
  const bool has_columns = has_key_outermost(right);
  const double by_rows = static_cast<double>(left.tensor.nnz()) / static_cast<double>(summed);
  const double by_dots = static_cast<double>(mask.nnz()) / static_cast<double>(columns);
  const bool takes_dots =
      by_dots + (has_columns ? -transposing_price : transposing_price) < by_rows;

  cast_for_sampling(pair, wide);
  const auto fibers_by = [](const SampledOperand& operand, bool key) {
    const fibers::Fibers own = fibers::narrowed(fibers::fibers_of(operand.tensor));
    return has_key_outermost(operand) == key ? own : fibers::transpose(own);
  };
  const auto kernel = takes_dots ? fibers::sample_by_dots : fibers::sample_by_rows;
  return kernel(fibers::narrowed(fibers::fibers_of(mask)), fibers_by(left, true),
                fibers_by(right, takes_dots));
}

}  // namespace

Array sample_dense(const Tensor& mask, std::vector<SampledOperand> factors, Dtype sum,
                   Dtype result) {
  cast_for_sampling(factors, sum);
  if (is_on_gpu(mask)) return cuda::sample_dense(mask, factors, sum, result);
  return cpu::sample_dense(mask, factors, sum, result);
}

Samples sample_pair(const Tensor& mask, SampledOperand left, SampledOperand right, Dtype wide) {
  if (auto samples = sample_matrices(mask, {left, right}, wide)) return *std::move(samples);
  left.tensor = cast_values(left.tensor, wide);
  right.tensor = cast_values(right.tensor, wide);
  return cpu::sample_pair(mask, left, right);
}

}  // namespace fibril::backend
