#include "ops/pieces.h"

#include <numeric>

#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/entries/affine_entries.h"
#include "backend/cpu/entries/axis_entries.h"
#include "backend/cpu/entries/lists.h"
#include "core/errors.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

std::vector<cpu::Affine> shifts_to(const Shape& corner, const Shape& piece, const Shape& shape) {
  std::vector<cpu::Affine> shifts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (piece.size() != shape.size() || piece[axis] > shape[axis] - corner[axis]) {
      throw InvalidArgument("a piece of shape ", piece, " at ", corner, " does not fit shape ",
                            shape);
    }
    shifts.push_back({.offset = corner[axis], .extent = shape[axis]});
  }
  return shifts;
}

}  // namespace

Tensor place_pieces(std::span<const Tensor> pieces, std::span<const Shape> corners,
                    const Layout& target, const Scalar& fill) {
  const Shape& shape = target.shape();
  std::vector<Tensor> refilled;
  std::int64_t count = 0;
  for (const Tensor& piece : pieces) count += refilled.emplace_back(refill(piece, fill)).nnz();
  const std::vector<int> widths = cpu::widths_for(shape);
  require_memory(Natural(count) * std::reduce(widths.begin(), widths.end(), itemsize(fill.dtype())),
                 "the result");
  const Buffer values(fill.dtype(), count);
  std::vector<Buffer> columns;
  std::vector<Array> coords;
  for (const std::int64_t extent : shape) {
    coords.push_back(columns.emplace_back(index_dtype(extent), count).array());
  }
  std::int64_t written = 0;
  for (std::size_t k = 0; k < pieces.size(); written += refilled[k++].nnz()) {
    const cpu::AxisEntries entries(refilled[k]);
    cpu::copy_entries(cpu::AffineEntries(entries, shifts_to(corners[k], pieces[k].shape(), shape)),
                      columns, values, written);
  }
  return cpu::build(cpu::ArrayEntries(coords, values.array()), {shape, Format()}, target, fill,
                    Duplicates::sum);
}

}  // namespace fibril
