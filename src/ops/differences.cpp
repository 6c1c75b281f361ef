#include <fibril/differences.h>
#include <fibril/join.h>
#include <fibril/layout.h>

#include <vector>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/cellwise.h"
#include "ops/fill.h"
#include "ops/move.h"

namespace fibril {
namespace {

/// The slopes between neighbouring slices, and from them the gradient. Every formula is in terms of
/// differences, so that it is exactly zero where the cells are level.
class Slopes {
 public:
  Slopes(Tensor tensor, int axis, const GradientOptions& options)
      : tensor_(std::move(tensor)),
        axis_(axis),
        extent_(tensor_.shape()[axis]),
        steps_{options.spacing} {
    if (!options.positions) return;
    const auto positions = backend::cast_array(*options.positions, Dtype::float64).as<double>();
    steps_.clear();
    for (std::size_t k = 1; k < positions.size(); ++k)
      steps_.push_back(positions[k] - positions[k - 1]);
    if (std::ranges::count(steps_, steps_[0]) == std::ssize(steps_)) steps_.resize(1);
  }

  /// The slope at each inner slice of the parabola through it and its neighbours.
  Tensor inside() const {
    const Tensor before = slices(0, extent_ - 2);
    const Tensor after = slices(2, extent_);
    if (steps_.size() == 1) return (after - before) / (2 * steps_[0]);
    std::vector<double> back_weights;
    std::vector<double> on_weights;
    for (std::size_t k = 1; k < steps_.size(); ++k) {
      const auto [back, on] = std::pair(steps_[k - 1], steps_[k]);
      back_weights.push_back(on / back / (back + on));
      on_weights.push_back(back / on / (back + on));
    }
    const Shape shape = with_extent(Shape(tensor_.ndim(), 1), axis_, extent_ - 2);
    const Tensor here = slices(1, extent_ - 1);
    return ((here - before) * view(back_weights.data(), shape)) +
           ((after - here) * view(on_weights.data(), shape));
  }

  /// The slope at the first or last slice, of a line or a parabola through the nearest slices.
  Tensor at_end(bool is_first, int order) const {
    const std::int64_t near = is_first ? 0 : extent_ - 2;
    const std::int64_t far = is_first ? 1 : extent_ - 3;
    Tensor slope = after(near);
    return order == 1 ? slope
                      : slope + ((slope - after(far)) * (step(near) / (step(near) + step(far))));
  }

 private:
  Tensor slices(std::int64_t start, std::int64_t stop) const {
    return slice_along(tensor_, axis_, {start, stop});
  }
  double step(std::int64_t k) const { return steps_[steps_.size() == 1 ? 0 : k]; }
  Tensor after(std::int64_t k) const { return (slices(k + 1, k + 2) - slices(k, k + 1)) / step(k); }

  Tensor tensor_;
  int axis_;
  std::int64_t extent_;
  std::vector<double> steps_;  // The gap after each slice but the last, or one gap for all.
};

}  // namespace

Tensor diff(const Tensor& tensor, const DiffOptions& options) {
  return as_operation("diff", [&] {
    if (options.n < 0) throw InvalidArgument("n must not be negative, but is ", options.n);
    if (options.n == 0) return tensor;
    const int axis = normalize_axis(options.axis, tensor.ndim());
    std::vector<Tensor> parts;
    for (const auto& part : {options.prepend, std::optional(tensor), options.append}) {
      if (part)
        parts.push_back(
            part->ndim() > 0 ? *part : full(with_extent(tensor.shape(), axis, 1), at(*part, {})));
    }
    Tensor result = parts.size() > 1 ? concatenate(parts, axis) : tensor;
    for (std::int64_t left = std::min(options.n, result.shape()[axis]); left > 0; --left) {
      const Tensor later = slice_along(result, axis, {.start = 1});
      const Tensor earlier = slice_along(result, axis, {.stop = -1});
      result = result.dtype() == Dtype::bool_ ? later != earlier : later - earlier;
    }
    return result;
  });
}

Tensor gradient(const Tensor& tensor, int axis, const GradientOptions& options) {
  return as_operation("gradient", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    const int order = options.edge_order;
    const std::int64_t extent = tensor.shape()[axis];
    if (order != 1 && order != 2) throw InvalidArgument("edge_order must be 1 or 2, not ", order);
    if (extent <= order || (options.positions && options.positions->size() != extent)) {
      throw InvalidArgument("axis ", axis, " has ", extent, " cells; it needs more than ", order,
                            ", and one spacing or a position for each");
    }
    const Dtype dtype = is_integer(tensor.dtype()) ? Dtype::float64 : tensor.dtype();
    const Slopes slopes(astype(tensor, dtype), axis, options);
    return prune(concatenate(
        {slopes.at_end(true, order), astype(slopes.inside(), dtype), slopes.at_end(false, order)},
        axis));
  });
}

}  // namespace fibril
