#include <fibril/layout.h>

#include <algorithm>
#include <numeric>

#include "core/errors.h"
#include "core/shape.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

Tensor transposed_view(const Tensor& tensor, const Axes& axes) {
  const int rank = tensor.ndim();
  Axes new_axis(rank, -1);
  Shape shape;
  for (const int axis : axes) {
    const int old_axis = normalize_axis(axis, rank);
    new_axis[old_axis] = static_cast<int>(shape.size());
    shape.push_back(tensor.shape()[old_axis]);
  }
  if (std::ssize(axes) != rank || std::ranges::count(new_axis, -1) > 0) {
    throw InvalidArgument("axes ", axes, " must list each axis of shape ", tensor.shape(), " once");
  }
  return TensorState::make({std::move(shape), relabel(tensor.format(), new_axis)},
                           {TensorState::of(tensor).levels(), tensor.storage().values(),
                            TensorState::of(tensor).kept_starts},
                           tensor.fill_value(), tensor.nnz(), TensorState::of(tensor).mapped);
}

/// `axis`, then the others in order.
Axes axis_first(int axis, int rank) {
  const Axes first{normalize_axis(axis, rank)};
  return joined(first, other_axes(first, rank));
}

Shape unfolded(const Shape& axis_first) {
  return {axis_first[0], merged_extent(std::span(axis_first).subspan(1))};
}

}  // namespace

Tensor transpose(const Tensor& tensor, const Axes& axes, const LayoutOptions& options) {
  return as_operation("transpose", [&] {
    const Tensor view = transposed_view(tensor, axes);
    return options.format ? relayout(view, {view.shape(), *options.format}) : view;
  });
}

Tensor transpose(const Tensor& tensor) {
  Axes reversed(tensor.ndim());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return transposed_view(tensor, reversed);
}

Tensor unfold(const Tensor& tensor, int axis, const LayoutOptions& options) {
  return as_operation("unfold", [&] {
    const Tensor view = transposed_view(tensor, axis_first(axis, tensor.ndim()));
    return relayout(view, {unfolded(view.shape()), options.format.value_or(Format())});
  });
}

Tensor fold(const Tensor& matrix, int axis, const Shape& shape, const LayoutOptions& options) {
  return as_operation("fold", [&] {
    const Layout target(shape, options.format.value_or(Format()));
    const Axes axes = axis_first(axis, target.rank());
    const Axes back = inverse(axes);
    const Shape turned = items_at(shape, axes);
    if (matrix.shape() != unfolded(turned)) {
      throw InvalidArgument("shape ", shape, " unfolds along axis ", axis, " to ", unfolded(turned),
                            ", but the matrix has shape ", matrix.shape());
    }
    // Reshaping into the target's levels leaves only a relabelling, so the entries move once.
    return transposed_view(relayout(matrix, {turned, relabel(target.format(), back)}), back);
  });
}

}  // namespace fibril
