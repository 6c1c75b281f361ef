#include <fibril/join.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

Shape concatenated_shape(const std::vector<Tensor>& tensors, int axis) {
  Shape shape = tensors[0].shape();
  Natural length;
  for (const Tensor& tensor : tensors) {
    if (tensor.ndim() == tensors[0].ndim()) shape[axis] = tensor.shape()[axis];
    if (tensor.shape() != shape) {
      throw InvalidArgument("shapes ", tensors[0].shape(), " and ", tensor.shape(),
                            " may differ only in the extent of axis ", axis);
    }
    length += shape[axis];
  }
  shape[axis] = as_extent(length);
  return shape;
}

}  // namespace

Tensor concatenate(const std::vector<Tensor>& tensors, int axis) {
  return as_operation("concatenate", [&] {
    if (tensors.empty()) throw InvalidArgument("there must be at least one tensor");
    axis = normalize_axis(axis, tensors[0].ndim());
    const Shape shape = concatenated_shape(tensors, axis);
    const Scalar fill = joined_fill(tensors, common_dtype(tensors));

    return backend::concatenate(refill(tensors, fill), axis, kept_layout(tensors, shape));
  });
}

Tensor stack(const std::vector<Tensor>& tensors, int axis) {
  return as_operation("stack", [&] {
    std::vector<Tensor> layers;
    for (const Tensor& tensor : tensors) {
      Shape shape = tensor.shape();
      shape.insert(shape.begin() + normalize_axis(axis, tensor.ndim() + 1), 1);
      layers.push_back(relayout(tensor, {shape, Format()}));
    }
    return concatenate(layers, axis);
  });
}

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  return as_operation("broadcast_to", [&] {
    const Layout target(shape, Format());
    if (broadcast_shapes(tensor.shape(), shape) != shape) {
      throw InvalidArgument("shape ", tensor.shape(), " does not broadcast to ", shape);
    }
    Tensor source = relayout(tensor, {with_rank(tensor.shape(), target.rank()), Format()});
    return source.shape() == shape ? source : backend::broadcast(source, shape);
  });
}

}  // namespace fibril
