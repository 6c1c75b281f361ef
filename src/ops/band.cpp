// Diagonals and triangles.
#include <fibril/join.h>
#include <fibril/layout.h>

#include <limits>

#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/entries/lists.h"
#include "backend/cpu/entries/stored_entries.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

constexpr std::int64_t far_off = std::numeric_limits<std::int64_t>::max();

/// The entries whose coordinate on axis `columns` exceeds that on `rows` by `least` to `most`.
Tensor band_of(const Tensor& tensor, int rows, int columns, std::int64_t least, std::int64_t most) {
  const Tensor source = layout_of(tensor).is_blocked() ? asformat(tensor, "coo") : tensor;
  const Layout& layout = layout_of(source);
  const Layout target(tensor.shape(), Format());
  const cpu::Band band{layout.level_of(rows, AxisPart::whole),
                       layout.level_of(columns, AxisPart::whole), least, most};
  return cpu::change_layout(source, plan_layout(layout, target), target, {.band = band});
}

Tensor triangle(const Tensor& tensor, std::int64_t least, std::int64_t most) {
  if (tensor.ndim() == 0) throw InvalidArgument("a tensor of rank 0 has no triangles");
  const Shape& shape = tensor.shape();
  const Tensor matrices = shape.size() == 1 ? broadcast_to(tensor, {shape[0], shape[0]}) : tensor;
  return band_of(refill(matrices, Scalar(0).to(tensor.dtype())), matrices.ndim() - 2,
                 matrices.ndim() - 1, least, most);
}

}  // namespace

Tensor diagonal(const Tensor& tensor, const DiagonalOptions& options) {
  return as_operation("diagonal", [&] {
    const Axes pair = normalize_axes({options.axis1, options.axis2}, tensor.ndim());
    const std::int64_t offset = std::max(options.offset, -far_off);
    const int from_zero = pair[offset < 0 ? 1 : 0];
    const int from_offset = pair[offset < 0 ? 0 : 1];
    const Axes axes = joined(other_axes(pair, tensor.ndim()), {from_zero});
    Shape shape = items_at(tensor.shape(), axes);
    shape.back() =
        std::clamp<std::int64_t>(tensor.shape()[from_offset] - std::abs(offset), 0, shape.back());

    const Tensor band = band_of(tensor, pair[0], pair[1], offset, offset);
    const Layout target(shape, Format());
    return cpu::build(cpu::ArrayEntries(items_at(band.coords(), axes), band.data()), target, target,
                      tensor.fill_value(), Duplicates::first);
  });
}

Tensor tril(const Tensor& tensor, std::int64_t offset) {
  return as_operation("tril", [&] { return triangle(tensor, -far_off, offset); });
}

Tensor triu(const Tensor& tensor, std::int64_t offset) {
  return as_operation("triu", [&] { return triangle(tensor, offset, far_off); });
}

}  // namespace fibril
