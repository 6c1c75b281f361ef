#include <fibril/diagonals.h>
#include <fibril/layout.h>

#include <algorithm>

#include "backend/backend.h"
#include "core/buffer.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

/// How many cells a diagonal has, which may be none.
std::int64_t diagonal_length(const Shape& shape, std::int64_t offset) {
  const std::int64_t length =
      offset < 0 ? std::min(shape[0] + offset, shape[1]) : std::min(shape[0], shape[1] - offset);
  return std::max<std::int64_t>(length, 0);
}

/// The square matrix that has these values on its main diagonal.
Tensor square_of(ArrayView values, Dtype dtype) {
  const Tensor line = from_dense(values, {values.size()}, {.dtype = dtype});
  const Array cells = line.coords()[0];
  return from_coords({cells, cells}, line.data(), {values.size(), values.size()});
}

}  // namespace

Tensor eye(std::int64_t rows, std::int64_t columns, std::int64_t offset,
           const CreateOptions& options) {
  return as_operation("eye", [&] {
    if (rows == columns && offset == 0) return eye(rows, options);
    const std::array one{1.0};
    return diags({one}, {offset}, {rows, columns}, options);
  });
}

Tensor diags(const std::vector<ArrayView>& diagonals, const std::vector<std::int64_t>& offsets,
             const Shape& shape, const CreateOptions& options) {
  return as_operation("diags", [&] {
    if (shape.size() != 2) throw InvalidArgument("shape ", shape, " is not that of a matrix");
    const Layout target(shape, options.format);
    if (diagonals.size() != offsets.size()) {
      throw InvalidArgument(diagonals.size(), " diagonals need one offset each, not ", offsets);
    }
    std::vector<std::int64_t> sorted = offsets;
    std::ranges::sort(sorted);
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
      throw InvalidArgument("offset ", *twice, " is given twice; add its diagonals first");
    }
    Dtype common = diagonals.empty() ? Dtype::float64 : diagonals[0].dtype();
    for (const ArrayView& values : diagonals) common = promote(common, values.dtype());
    const Dtype dtype = options.dtype.value_or(common);

    std::vector<Tensor> pieces;
    std::vector<Shape> corners;
    for (std::size_t k = 0; k < offsets.size(); ++k) {
      const ArrayView& values = diagonals[k];
      const std::int64_t length = diagonal_length(shape, offsets[k]);
      if (values.size() != length && values.size() != 1) {
        throw InvalidArgument("diagonal ", offsets[k], " of shape ", shape, " has ", length,
                              " cells, but there are ", values.size(), " values");
      }
      if (length == 0) continue;
      require_room(length, 32 + (2 * itemsize(dtype)), "a diagonal");
      const std::int64_t stride = values.size() == 1 ? 0 : values.stride();
      pieces.push_back(square_of({values.dtype(), values.data(), length, stride}, dtype));
      corners.push_back(
          {std::max<std::int64_t>(-offsets[k], 0), std::max<std::int64_t>(offsets[k], 0)});
    }
    if (pieces.empty()) return zeros(shape, {dtype, options.format});
    return relayout(backend::place(pieces, corners, {shape, Format()}, zero_of(dtype)), target);
  });
}

}  // namespace fibril
