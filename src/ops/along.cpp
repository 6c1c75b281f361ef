#include "ops/along.h"

#include <fibril/create.h>
#include <fibril/layout.h>

#include <algorithm>

#include "backend/backend.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "ops/apply.h"
#include "ops/cellwise.h"
#include "ops/relayout.h"

namespace fibril {

Tensor with_axes_last(const Tensor& tensor, const Axes& axes) {
  detail::require_cpu(tensor.device());
  if (tensor.ndim() == 0) return tensor;
  const Layout& layout = layout_of(tensor);
  const Axes order =
      joined(layout.in_level_order(other_axes(axes, tensor.ndim())), layout.in_level_order(axes));
  return in_order_of(tensor, {tensor.shape(), listed_format(order)});
}

Tensor with_rank(const Tensor& tensor, int rank) {
  return tensor.ndim() < rank ? reshape(tensor, with_rank(tensor.shape(), rank)) : tensor;
}

Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Axes reduced_axes(const Tensor& tensor, const std::optional<Axes>& axes) {
  return axes ? normalize_axes(*axes, tensor.ndim()) : all_axes(tensor.ndim());
}

Tensor without_nan(const Tensor& tensor, const Scalar& number) {
  if (!is_inexact(tensor.dtype())) return tensor;
  const auto replace = [stand_in = array_of(number)](const std::vector<Array>& values) {
    const Array& own = values[0];
    return backend::select(compute(Binary::equal, own, own), own, stand_in, own.dtype());
  };
  return apply_function(replace, std::array{Operand(tensor)});
}

Tensor raised(const Tensor& base, double power) {
  if (power == 1) return base;
  if (power == 2) return base * base;
  if (power == 0.5) return sqrt(base);
  return map<double>(base, [=](double value) { return std::pow(value, power); });
}

Tensor fill_of(const Tensor& tensor) { return full({}, tensor.fill_value()); }

bool has_fill(const Tensor& tensor, int value) {
  return backend::same_value(tensor.fill_value(), Scalar(value).to(tensor.dtype()));
}

Dtype total_dtype(Dtype dtype) {
  if (is_inexact(dtype)) return dtype;
  return is_unsigned(dtype) ? Dtype::uint64 : Dtype::int64;
}

Dtype average_dtype(Dtype dtype) { return is_inexact(dtype) ? dtype : Dtype::float64; }

Tensor with_kept_axes(const Tensor& result, const Axes& stored, const Shape& source,
                      bool keepdims) {
  Axes kept = stored;
  std::ranges::sort(kept);
  if (stored == kept && !keepdims) return result;
  Shape shape = keepdims ? Shape(source.size(), 1) : items_at(source, kept);
  for (const int axis : keepdims ? kept : Axes()) shape[axis] = source[axis];
  return relayout(stored == kept ? result : transpose(result, places_of(kept, stored)),
                  {shape, Format()});
}

}  // namespace fibril
