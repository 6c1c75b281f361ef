// Functions that only rearrange, add or drop axes.
#include <fibril/layout.h>

#include <algorithm>

#include "core/errors.h"
#include "core/shape.h"

namespace fibril {

Tensor swapaxes(const Tensor& tensor, int first, int second) {
  return as_operation("swapaxes", [&] {
    Axes order = all_axes(tensor.ndim());
    std::swap(order[normalize_axis(first, tensor.ndim())],
              order[normalize_axis(second, tensor.ndim())]);
    return transpose(tensor, order);
  });
}

Tensor moveaxis(const Tensor& tensor, const Axes& sources, const Axes& destinations) {
  return as_operation("moveaxis", [&] {
    const int rank = tensor.ndim();
    const Axes from = normalize_axes(sources, rank);
    const Axes to = normalize_axes(destinations, rank);
    if (from.size() != to.size()) {
      throw InvalidArgument("axes ", from, " need one destination each, not ", to);
    }
    const Axes places = joined(to, other_axes(to, rank));
    return transpose(tensor, items_at(joined(from, other_axes(from, rank)), inverse(places)));
  });
}

Tensor ravel(const Tensor& tensor, Order order) {
  return as_operation("ravel", [&] { return reshape(tensor, {-1}, {order}); });
}

Tensor squeeze(const Tensor& tensor) {
  Axes units = all_axes(tensor.ndim());
  std::erase_if(units, [&](int axis) { return tensor.shape()[axis] != 1; });
  return squeeze(tensor, units);
}

Tensor squeeze(const Tensor& tensor, const Axes& axes) {
  return as_operation("squeeze", [&] {
    const Axes dropped = normalize_axes(axes, tensor.ndim());
    if (cell_count(items_at(tensor.shape(), dropped)) != 1) {
      throw InvalidArgument("axes ", dropped, " of shape ", tensor.shape(), " must have extent 1");
    }
    return reshape(tensor, items_at(tensor.shape(), other_axes(dropped, tensor.ndim())),
                   {.format = Format()});
  });
}

Tensor expand_dims(const Tensor& tensor, const Axes& axes) {
  return as_operation("expand_dims", [&] {
    check_rank(tensor.ndim() + std::ssize(axes));
    Axes added = normalize_axes(axes, tensor.ndim() + static_cast<int>(axes.size()));
    std::ranges::sort(added);
    Shape shape = tensor.shape();
    for (const int axis : added) shape.insert(shape.begin() + axis, 1);
    return reshape(tensor, shape, {.format = Format()});
  });
}

}  // namespace fibril
