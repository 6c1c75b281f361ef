#include "ops/result_format.h"

#include <algorithm>
#include <array>
#include <vector>

#include "ops/relayout.h"

namespace fibril {
namespace {

bool is_csr_or_csc(const Tensor& tensor) {
  static const std::array<Format, 2> formats{"csr", "csc"};
  return tensor.ndim() == 2 && std::ranges::count(formats, tensor.format()) > 0;
}

std::optional<Format> first_csr_or_csc(std::span<const Tensor> operands) {
  const auto first = std::ranges::find_if(operands, is_csr_or_csc);
  return first == operands.end() ? std::nullopt : std::optional(unpinned_format(*first));
}

void require_one_device(std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) require_same_device(tensor.device(), tensors[0].device());
}

}  // namespace

Layout kept_layout(std::span<const Tensor> tensors, Shape shape) {
  require_one_device(tensors);
  const Tensor& first = tensors.front();
  const bool keeps = std::ranges::all_of(tensors, [&](const Tensor& tensor) {
    return tensor.shape().size() == shape.size() && tensor.format() == first.format();
  });
  return {std::move(shape),
          keeps && !layout_of(first).is_structured() ? unpinned_format(first) : Format()};
}

Layout elementwise_layout(std::span<const Tensor> operands, Shape shape) {
  require_one_device(operands);
  std::vector<Tensor> whole;
  std::ranges::copy_if(operands, std::back_inserter(whole),
                       [&](const Tensor& operand) { return operand.shape() == shape; });
  if (whole.empty()) return {std::move(shape), Format()};
  if (const auto format = first_csr_or_csc(whole)) return {std::move(shape), *format};
  return kept_layout(whole, std::move(shape));
}

Tensor in_compressed_format(std::span<const Tensor> operands, const Shape& shape,
                            FunctionRef<Tensor(const Layout&)> compute) {
  const std::optional<Format> format = first_csr_or_csc(operands);
  if (!format || shape.size() != 2) return compute({shape, Format()});
  const Layout compressed(shape, *format);
  const std::int64_t fibers = compressed.level_sizes()[0];
  constexpr std::int64_t bytes_per_fiber = 4;
  std::int64_t bytes = 0;
  for (const Tensor& operand : operands) bytes += stored_bytes(operand);
  if (fibers <= bytes / bytes_per_fiber) return compute(compressed);
  Tensor listed = compute({shape, Format()});
  if (fibers > (bytes + stored_bytes(listed)) / bytes_per_fiber) return listed;
  return relayout(listed, compressed);
}

}  // namespace fibril
