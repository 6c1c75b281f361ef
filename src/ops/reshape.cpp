#include <fibril/layout.h>

#include <algorithm>

#include "core/errors.h"
#include "core/shape.h"
#include "ops/relayout.h"
#include "plan/kernels.h"
#include "plan/layout_plan.h"

namespace fibril {
namespace {

Layout reshaped_layout(const Tensor& tensor, Shape shape, const std::optional<Format>& format) {
  if (format) return {std::move(shape), *format};
  static const Format csf = "csf";
  const bool stays_csf = tensor.ndim() >= 2 && tensor.format() == csf;
  return {std::move(shape), stays_csf ? csf : Format()};
}

/// A last line for the plan's description, which names the kernel. It is empty if the stages run as
/// a stream.
std::string kernel_text(const Tensor& tensor, const Layout& target) {
  const Layout& source = layout_of(tensor);
  if (tensor.device() != Device::cpu || kernel_for(source, target, tensor.nnz()) != Kernel::fibers)
    return {};
  return source.orders_like(target)
             ? "\nkernel    fibers, with no pass over the values"
             : "\nkernel    fibers, by one counting pass, if its writes stay in cache";
}

/// The extents of each group. Throws unless the groups list the axes of `shape` in order.
std::vector<std::span<const std::int64_t>> split_into(const AxisGroups& groups,
                                                      const Shape& shape) {
  std::vector<std::span<const std::int64_t>> extents;
  const int rank = static_cast<int>(shape.size());
  int next = 0;
  const auto is_next = [&](int axis) { return normalize_axis(axis, rank) == next++; };
  for (const Axes& group : groups) {
    if (group.empty() || !std::ranges::all_of(group, is_next)) break;
    extents.push_back(std::span(shape).subspan(next - group.size(), group.size()));
  }
  // As in MLIR, an empty list of groups converts between rank 0 and any shape of one cell.
  const bool scalar = groups.empty() && std::ranges::count(shape, 1) == rank;
  if (!scalar && (extents.size() != groups.size() || next != rank)) {
    throw InvalidArgument("groups ", groups, " must list each axis of shape ", shape,
                          " once, in order, with no group empty");
  }
  return extents;
}

}  // namespace

Tensor reshape(const Tensor& tensor, const Shape& shape, const ReshapeOptions& options) {
  return as_operation("reshape", [&] {
    Layout target = reshaped_layout(tensor, infer_shape(shape, tensor.shape()), options.format);
    return relayout(tensor, std::move(target), options.order);
  });
}

Tensor collapse_shape(const Tensor& tensor, const AxisGroups& groups,
                      const LayoutOptions& options) {
  return as_operation("collapse_shape", [&] {
    Shape shape;
    for (const auto group : split_into(groups, tensor.shape())) {
      shape.push_back(merged_extent(group));
    }
    return relayout(tensor, reshaped_layout(tensor, std::move(shape), options.format));
  });
}

Tensor expand_shape(const Tensor& tensor, const AxisGroups& groups, const Shape& shape,
                    const LayoutOptions& options) {
  return as_operation("expand_shape", [&] {
    if (groups.size() != tensor.shape().size()) {
      throw InvalidArgument("shape ", tensor.shape(), " needs one group per axis, not ", groups);
    }
    Shape inferred = groups.empty() ? shape : Shape();
    for (std::size_t axis = 0; const auto group : split_into(groups, shape)) {
      const auto extent = std::span(tensor.shape()).subspan(axis++, 1);
      const Shape extents = infer_shape({group.begin(), group.end()}, extent);
      inferred.insert(inferred.end(), extents.begin(), extents.end());
    }
    return relayout(tensor, reshaped_layout(tensor, std::move(inferred), options.format));
  });
}

Plan plan(const Tensor& tensor, const Shape& shape, const ReshapeOptions& options) {
  return as_operation("plan", [&] {
    const Layout& source = layout_of(tensor);
    const Layout target =
        reshaped_layout(tensor, infer_shape(shape, tensor.shape()), options.format);
    const LayoutPlan steps = plan_layout(source, target, options.order);
    return Plan{.sorts = steps.sorts,
                .description = describe(steps, source, target) + kernel_text(tensor, target)};
  });
}

}  // namespace fibril
