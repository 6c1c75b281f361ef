// Padding. The cost of a margin follows its number of entries, and not its width.
#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/join.h>
#include <fibril/reduce.h>

#include <cmath>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/move.h"

namespace fibril {
namespace {

using Margins = std::array<Margin, 2>;

Scalar constant_as(const Scalar& value, Dtype dtype) {
  if (dtype == Dtype::bool_) return cast_scalar(value, dtype);
  if (!is_integer(dtype) || !is_inexact(value.dtype())) return value.to(dtype);
  return Scalar(std::trunc(value.to(Dtype::float64).as<double>())).to(dtype);
}

Tensor assemble_pieces(const std::vector<Tensor>& pieces, const std::vector<Shape>& corners,
                       const Shape& shape) {
  const Scalar fill = joined_fill(pieces, pieces[0].dtype());
  return backend::place(refill(pieces, fill), corners, {shape, Format()}, fill);
}

/// Each margin becomes a tensor without entries, so that all margins count in choosing the fill.
Tensor pad_with_constants(const Tensor& tensor, const std::vector<Margins>& margins,
                          const Shape& padded) {
  Shape corner;
  for (const Margins& pair : margins) corner.push_back(pair[0].width);
  std::vector<Tensor> pieces{tensor};
  std::vector<Shape> corners{corner};
  Shape box = tensor.shape();
  for (int axis = 0; axis < tensor.ndim(); ++axis) {
    const std::array<std::int64_t, 2> starts{0, corner[axis] + box[axis]};
    for (int end = 0; const Margin& margin : margins[axis]) {
      const Scalar value = constant_as(margin.value, tensor.dtype());
      pieces.push_back(full(with_extent(box, axis, margin.width), value));
      corners.push_back(with_extent(corner, axis, starts[end++]));
    }
    box[axis] = padded[axis];
    corner[axis] = 0;
  }
  return assemble_pieces(pieces, corners, padded);
}

/// The first `width` slices of an endless repetition of `period`, or with `is_before` the last
/// `width` slices.
Tensor repeated(const Tensor& period, int axis, std::int64_t width, bool is_before) {
  const std::int64_t extent = period.shape()[axis];
  const std::int64_t rest = width % extent;
  Tensor part = slice_along(period, axis, is_before ? Slice{extent - rest} : Slice{0, rest});
  if (width < extent) return part;
  Shape rounds = period.shape();
  rounds.insert(rounds.begin() + axis, 1);
  const Tensor copies =
      broadcast_to(reshape(period, rounds), with_extent(rounds, axis, width / extent));
  const Tensor whole = reshape(copies, with_extent(period.shape(), axis, width - rest));
  return concatenate(is_before ? std::vector{part, whole} : std::vector{whole, part}, axis);
}

/// A margin that reflects the tensor back and forth. `skip` is 1 if the edge slices are not
/// repeated at each reflection, and 0 if they are.
Tensor mirrored(const Tensor& tensor, int axis, std::int64_t width, bool is_before, int skip) {
  const std::int64_t extent = tensor.shape()[axis];
  const std::int64_t length = extent - skip;
  const std::int64_t near = std::min(width, length);
  const Slice nearest = is_before ? Slice{skip, skip + near} : Slice{length - near, length};
  Tensor image = flip(slice_along(tensor, axis, nearest), Axes{axis});
  if (width <= length) return image;
  const Tensor back = slice_along(tensor, axis, is_before ? Slice{0, length} : Slice{skip});
  return repeated(
      concatenate(is_before ? std::vector{back, image} : std::vector{image, back}, axis), axis,
      width, is_before);
}

/// Casts floats to `dtype`. For an integer dtype, `round` is applied first.
Tensor rounded_to(Dtype dtype, const Tensor& tensor, double (*round)(double)) {
  const Tensor rounded = is_integer(dtype) ? map<double>(tensor, round) : tensor;
  return asformat(astype(rounded, dtype), Format(), {.prune = true});
}

Tensor statistic(const Tensor& nearest, int axis, PadMode mode) {
  const ReduceOptions along{.axes = Axes{axis}, .keepdims = true};
  if (mode == PadMode::minimum) return min(nearest, along);
  if (mode == PadMode::maximum) return max(nearest, along);
  return rounded_to(nearest.dtype(), mean(nearest, along), [](double x) { return std::rint(x); });
}

/// A margin that runs linearly from `margin.value`, at its outer end, towards the tensor's edge.
Tensor ramp(const Tensor& edge, int axis, const Margin& margin, bool is_before) {
  const Dtype wide = promote(edge.dtype(), Dtype::float64);
  const Scalar end = margin.value.to(wide);
  const Shape shape = with_extent(edge.shape(), axis, margin.width);
  Tensor rise = (astype(edge, wide) - end) / static_cast<double>(margin.width);
  if (rise.nnz() == 0 && backend::is_zero(rise.fill_value())) {
    rise = broadcast_to(rise, shape);
  } else {
    const Shape along = with_extent(Shape(shape.size(), 1), axis, margin.width);
    const Tensor steps = dense_tensor(backend::iota(margin.width), along, std::int64_t{0});
    rise = rise * (is_before ? steps : flip(steps));
  }
  return rounded_to(edge.dtype(), rise + end, [](double x) { return std::floor(x); });
}

Tensor margin_of(const Tensor& tensor, int axis, const Margin& margin, bool is_before,
                 PadMode mode) {
  const std::int64_t extent = tensor.shape()[axis];
  const Shape shape = with_extent(tensor.shape(), axis, margin.width);
  if (extent == 0) throw InvalidArgument("axis ", axis, " is empty, so it takes constants only");
  const auto nearest = [&](std::int64_t count) {
    return slice_along(tensor, axis, is_before ? Slice{0, count} : Slice{extent - count});
  };
  switch (mode == PadMode::reflect && extent == 1 ? PadMode::edge : mode) {
    case PadMode::edge: return broadcast_to(nearest(1), shape);
    case PadMode::wrap: return repeated(tensor, axis, margin.width, is_before);
    case PadMode::reflect: return mirrored(tensor, axis, margin.width, is_before, 1);
    case PadMode::symmetric: return mirrored(tensor, axis, margin.width, is_before, 0);
    case PadMode::linear_ramp: return ramp(nearest(1), axis, margin, is_before);
    default:
      const std::int64_t count = std::min(margin.sample.value_or(extent), extent);
      if (count <= 0) throw InvalidArgument("a statistic needs some cells, not ", count);
      return broadcast_to(statistic(nearest(count), axis, mode), shape);
  }
}

Tensor pad_axis(const Tensor& tensor, int axis, const Margins& margins, PadMode mode,
                std::int64_t padded) {
  const Shape origin(tensor.ndim());
  const Shape shape = with_extent(tensor.shape(), axis, padded);
  std::vector<Tensor> pieces{tensor};
  std::vector<Shape> corners{with_extent(origin, axis, margins[0].width)};
  for (const bool is_before : {true, false}) {
    const Margin& margin = margins[is_before ? 0 : 1];
    if (margin.width == 0) continue;
    pieces.push_back(margin_of(tensor, axis, margin, is_before, mode));
    corners.push_back(with_extent(origin, axis, is_before ? 0 : padded - margin.width));
  }
  return assemble_pieces(pieces, corners, shape);
}

}  // namespace

Tensor pad(const Tensor& tensor, const std::vector<Margins>& margins, PadMode mode) {
  return as_operation("pad", [&] {
    if (std::ssize(margins) != tensor.ndim()) {
      throw InvalidArgument("shape ", tensor.shape(), " needs a pair of margins for each axis");
    }
    Shape padded;
    for (const auto& [before, after] : margins) {
      if (before.width < 0 || after.width < 0) {
        throw InvalidArgument("the widths ", Shape{before.width, after.width},
                              " must not be negative; slice instead");
      }
      Natural extent = tensor.shape()[padded.size()];
      padded.push_back(as_extent((extent += before.width) += after.width));
    }
    if (mode == PadMode::constant) return pad_with_constants(tensor, margins, padded);
    Tensor result = asformat(tensor, Format());
    for (int axis = 0; axis < tensor.ndim(); ++axis) {
      if (padded[axis] == tensor.shape()[axis]) continue;
      result = pad_axis(result, axis, margins[axis], mode, padded[axis]);
    }
    return result;
  });
}

}  // namespace fibril
