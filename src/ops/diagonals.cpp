#include <fibril/diagonals.h>

#include <algorithm>

#include "backend/backend.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"

namespace fibril {
namespace {

/// How many cells a diagonal has, which may be none.
std::int64_t diagonal_length(const Shape& shape, std::int64_t offset) {
  const std::int64_t length =
      offset < 0 ? std::min(shape[0] + offset, shape[1]) : std::min(shape[0], shape[1] - offset);
  return std::max<std::int64_t>(length, 0);
}

}  // namespace

Tensor eye(std::int64_t rows, std::int64_t columns, std::int64_t offset,
           const CreateOptions& options) {
  return as_operation("eye", [&] {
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

    std::vector<backend::Diagonal> inside;
    for (std::size_t k = 0; k < offsets.size(); ++k) {
      const ArrayView& values = diagonals[k];
      const std::int64_t length = diagonal_length(shape, offsets[k]);
      if (values.size() != length && values.size() != 1) {
        throw InvalidArgument("diagonal ", offsets[k], " of shape ", shape, " has ", length,
                              " cells, but there are ", values.size(), " values");
      }
      const Array cast = backend::cast_array(values, dtype);
      const bool is_empty =
          length == 0 || (cast.size() == 1 && backend::is_zero(backend::first_of(cast)));
      if (!is_empty) inside.push_back({offsets[k], length, cast});
    }
    std::ranges::sort(inside, {}, &backend::Diagonal::offset);
    return backend::from_diagonals(inside, target, zero_of(dtype));
  });
}

}  // namespace fibril
