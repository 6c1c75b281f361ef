#include <ranges>

#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/transpose.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/assemble/raw_levels.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

std::optional<Tensor> convert_fibers(const Tensor& tensor, const Layout& target, bool prune) {
  const Layout& source = layout_of(tensor);
  if (prune && source.rank() == 1 && source.is_dense() && target.shape() == source.shape() &&
      is_lists(target) && !target.is_blocked()) {
    return fibers::tensor_of(fibers::fiber_of_cells(tensor.data(), tensor.fill_value()), target,
                             tensor.fill_value());
  }
  if (kernel_for(source, target, tensor.nnz()) != Kernel::fibers) return std::nullopt;
  const bool keeps_order = source.orders_like(target);
  if (!keeps_order && !fibers::transposes_in_cache(
                          fibers::at_least_32_bits(levels_of(tensor).back().coordinates))) {
    return std::nullopt;
  }
  fibers::Fibers result = fibers::fibers_of(tensor);
  if (prune) result = fibers::prune(result, tensor.fill_value());
  return fibers::tensor_of(keeps_order ? result : fibers::transpose(fibers::narrowed(result)),
                           target, tensor.fill_value());
}

/// Converts to or from a block format, by way of plain fibers along the same axis.
std::optional<Tensor> convert_blocks(const Tensor& tensor, const Layout& target, bool prune) {
  const Scalar& fill = tensor.fill_value();
  if (tensor.shape() != target.shape()) return std::nullopt;
  const bool makes_blocks = has_block_fibers(target, tensor.nnz());
  if (fibers::has_blocks(tensor)) {
    const fibers::Blocks source = fibers::blocks_of(tensor);
    if (makes_blocks && target.format() == tensor.format()) {
      return fibers::tensor_of(prune ? fibers::prune(source, fill) : source, target, fill);
    }
    Layout plain = without_blocks(layout_of(tensor));
    if (!is_worth_a_table(*fiber_count(plain), tensor.nnz() + source.grid.count()))
      return std::nullopt;
    const Tensor split = fibers::tensor_of(fibers::split_blocks(source), std::move(plain), fill);
    return change_layout(split, target, Order::row_major, prune);
  }
  if (!makes_blocks || !fibers::has_table(tensor) ||
      !layout_of(tensor).orders_like(without_blocks(target)) ||
      !is_worth_a_table(target.level_sizes()[1], tensor.nnz() / threads_for(tensor.nnz()))) {
    return std::nullopt;
  }
  const fibers::Fibers source = fibers::narrowed(fibers::fibers_of(tensor));
  const auto blocks = fibers::join_into_blocks(prune ? fibers::prune(source, fill) : source,
                                               fibers::block_shape_of(target), fill);
  return blocks ? std::optional(fibers::tensor_of(*blocks, target, fill)) : std::nullopt;
}

/// Reshapes COO to COO where the shapes differ only in axes of extent 1.
std::optional<Tensor> change_unit_axes(const Tensor& tensor, const Layout& target) {
  const auto is_long = [](std::int64_t extent) { return extent != 1; };
  if (tensor.format() != Format() || target.format() != Format() || tensor.ndim() == 0 ||
      target.rank() == 0 || tensor.format().widths() != Widths{} ||
      target.format().widths() != Widths{} || tuning.forced_kernel == Kernel::stream ||
      !std::ranges::equal(tensor.shape() | std::views::filter(is_long),
                          target.shape() | std::views::filter(is_long))) {
    return std::nullopt;
  }
  const std::vector<LevelArrays>& old = levels_of(tensor);
  Arrays arrays{std::vector<LevelArrays>(target.rank()), tensor.storage().values()};
  arrays.levels[0].positions = cpu::as_dtype(old[0].positions, index_dtype(tensor.nnz()));
  Array zeros;
  for (int axis = 0, from = 0; axis < target.rank(); ++axis) {
    if (!is_long(target.shape()[axis])) {
      if (!zeros) zeros = Buffer::zeroed(Dtype::int32, tensor.nnz()).array();
      arrays.levels[axis].coordinates = zeros;
      continue;
    }
    while (!is_long(tensor.shape()[from])) ++from;
    arrays.levels[axis].coordinates =
        cpu::as_dtype(old[from++].coordinates, target.coordinate_dtype(axis));
  }
  return TensorState::make(target, std::move(arrays), tensor.fill_value(), tensor.nnz());
}

}  // namespace

Tensor change_layout(const Tensor& tensor, Layout target, Order order, bool prune) {
  if (target.shape() == tensor.shape() && target.format() == tensor.format() &&
      !(prune && holds_fill(tensor.storage().values(), tensor.fill_value()))) {
    return change_widths(tensor, std::move(target));
  }
  if (tensor.device() == Device::cuda) {
    return cuda::change_layout(tensor, plan_layout(layout_of(tensor), target, order), target,
                               prune);
  }
  if (auto converted = convert_fibers(tensor, target, prune)) return *std::move(converted);
  if (auto converted = convert_blocks(tensor, target, prune)) return *std::move(converted);
  if (auto relabelled = prune ? std::nullopt : change_unit_axes(tensor, target)) return *relabelled;
  trace("pipeline");
  const LayoutPlan plan = plan_layout(layout_of(tensor), target, order);
  return cpu::change_layout(tensor, plan, std::move(target),
                            {.fill = prune ? std::optional(tensor.fill_value()) : std::nullopt});
}

Tensor crop(const Tensor& tensor, const Layout& target) {
  // No coordinate changes, so the plan is the one that converts the source layout to itself.
  const Layout& source = layout_of(tensor);
  return cpu::change_layout(tensor, plan_layout(source, source), target,
                            {.windows = fibril::crop(tensor.shape(), target.shape())});
}

Tensor from_columns(std::vector<Array> columns, const Array& values, const Layout& target,
                    const Scalar& fill) {
  if (is_on_gpu(values)) {
    const std::vector<ArrayView> coords(columns.begin(), columns.end());
    return cuda::build(coords, values, target, fill, Duplicates::first);
  }
  return cpu::build(cpu::ArrayEntries(std::move(columns), values), {target.shape(), Format()},
                    target, fill, Duplicates::first);
}

Tensor from_levels(const Layout& layout, const std::vector<LevelViews>& levels, ArrayView values,
                   const AssembleOptions& options) {
  const Scalar fill = options.fill_value.to(values.dtype());
  if (is_on_gpu(values)) {
    if (!options.copy) cpu::refuse_to_copy("they are on the GPU");
    cpu::check_lengths(layout, levels, values);
    return cuda::from_levels(layout, levels, values, fill);
  }
  const Arrays arrays = cpu::adopt_levels(layout, levels, values, options);
  if (cpu::is_canonical(layout, arrays)) return cpu::make_tensor(layout, arrays, fill);
  if (!options.copy) cpu::refuse_to_copy("their coordinates are unsorted or repeated");
  return cpu::build(cpu::StoredEntries::inside(layout, arrays.levels, arrays.values), layout,
                    layout, fill, Duplicates::sum);
}

}  // namespace fibril::backend
