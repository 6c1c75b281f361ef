#include <fibril/join.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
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

std::vector<Tensor> each_with_rank(std::vector<Tensor> tensors, int rank) {
  for (Tensor& tensor : tensors) tensor = with_rank(tensor, rank);
  return tensors;
}

using BlockRow = std::vector<std::optional<Tensor>>;
using BlockRows = std::vector<BlockRow>;

/// A block of zeros as high as the matrices in its row, and as wide as the matrices in its column.
/// The block is boolean, so that it does not promote the result's dtype.
Tensor zero_block(const BlockRows& rows, const BlockRow& row, std::size_t column) {
  const auto is_matrix = [](const std::optional<Tensor>& part) {
    return part && part->ndim() == 2;
  };
  const auto beside = std::ranges::find_if(row, is_matrix);
  const auto above = std::ranges::find_if(rows, [&](const BlockRow& other) {
    return column < other.size() && is_matrix(other[column]);
  });
  if (beside == row.end() || above == rows.end()) {
    throw InvalidArgument("a block of zeros needs a matrix in its row and one in its column");
  }
  return zeros({(*beside)->shape()[0], (*above)[column]->shape()[1]},
               {Dtype::bool_, unpinned_format(**beside)});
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

Tensor vstack(const std::vector<Tensor>& tensors) {
  return as_operation("vstack", [&] { return concatenate(each_with_rank(tensors, 2), 0); });
}

Tensor hstack(const std::vector<Tensor>& tensors) {
  const auto has_columns = [](const Tensor& tensor) { return tensor.ndim() > 1; };
  return as_operation("hstack", [&] {
    return concatenate(each_with_rank(tensors, 1),
                       std::ranges::any_of(tensors, has_columns) ? 1 : 0);
  });
}

Tensor append(const Tensor& tensor, const Tensor& values, std::optional<int> axis) {
  return as_operation("append", [&] {
    return axis ? concatenate({tensor, values}, *axis)
                : concatenate({ravel(tensor), ravel(values)});
  });
}

Tensor block(const BlockRows& rows) {
  return as_operation("block", [&] {
    int rank = 2;
    for (const auto& row : rows) {
      for (const auto& part : row) rank = std::max(rank, part ? part->ndim() : 0);
    }
    std::vector<Tensor> bands;
    for (const auto& row : rows) {
      std::vector<Tensor> parts;
      for (const auto& part : row)
        parts.push_back(part ? *part : zero_block(rows, row, parts.size()));
      bands.push_back(concatenate(each_with_rank(parts, rank), -1));
    }
    return concatenate(bands, -2);
  });
}

Tensor block_diag(const std::vector<Tensor>& blocks) {
  return as_operation("block_diag", [&] {
    if (blocks.empty()) throw InvalidArgument("there must be one or more matrices");
    const std::vector<Tensor> matrices = each_with_rank(blocks, 2);
    std::vector<Shape> corners;
    Shape end{0, 0};
    for (const Tensor& matrix : matrices) {
      if (matrix.ndim() > 2)
        throw InvalidArgument("the blocks must be matrices, unlike one of shape ", matrix.shape());
      corners.push_back(end);
      for (const int axis : {0, 1})
        end[axis] = as_extent(Natural(end[axis]) += matrix.shape()[axis]);
    }
    const Scalar zero = zero_of(common_dtype(matrices));
    return backend::place(refill(matrices, zero), corners, {end, Format()}, zero);
  });
}

}  // namespace fibril
