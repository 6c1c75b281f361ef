#include "ops/fill.h"

#include <fibril/layout.h>

#include <algorithm>
#include <cstring>

#include "backend/backend.h"
#include "core/memory.h"
#include "core/shape.h"
#include "core/text.h"

namespace fibril {

bool stores_every_cell(const Tensor& tensor) { return cell_count(tensor.shape()) == tensor.nnz(); }

bool is_small_result(const Shape& shape) {
  const std::optional<std::int64_t> cells = cell_count(shape);
  return cells && *cells <= tuning.small_result;
}

Scalar zero_of(Dtype dtype) {
  constexpr std::array<std::byte, 16> zeros{};
  return {dtype, zeros.data()};
}

Scalar joined_fill(std::span<const Tensor> parts, Dtype dtype, const Shape& shape) {
  const Scalar first = cast_scalar(parts[0].fill_value(), dtype);
  if (backend::is_zero(first) && (!stores_every_cell(parts[0]) || is_small_result(shape)))
    return first;
  struct Tally {
    Scalar value;
    Natural cells{};
  };
  std::vector<Tally> tallies;
  for (const Tensor& part : parts) {
    const Scalar fill = cast_scalar(part.fill_value(), dtype);
    auto tally = std::ranges::find_if(
        tallies, [&](const Tally& known) { return backend::same_value(known.value, fill); });
    if (tally == tallies.end()) tally = tallies.insert(tally, {fill});
    tally->cells += Natural::product(part.shape()) - part.nnz();
  }
  return std::ranges::max_element(tallies, {}, &Tally::cells)->value;
}

Array row_major_cells(const Tensor& tensor) {
  static const Format dense = "dense";
  const bool is_plain = tensor.format() == dense && stores_every_cell(tensor);
  return is_plain ? tensor.storage().values() : to_dense(tensor);
}

Tensor refill(const Tensor& tensor, const Scalar& fill) {
  const Scalar& own = tensor.fill_value();
  if (own.dtype() == fill.dtype() &&
      std::memcmp(own.data(), fill.data(), itemsize(own.dtype())) == 0) {
    return tensor;
  }
  const Tensor cast = astype(tensor, fill.dtype());
  if (backend::same_value(cast.fill_value(), fill) || stores_every_cell(cast)) {
    return with_fill(cast, fill);
  }
  require_memory(Natural::product(tensor.shape()) * itemsize(fill.dtype()),
                 cat("storing the fill ", cast.fill_value(), " in each unstored cell of shape ",
                     tensor.shape()),
                 cat("the result's fill is ", fill, ", which with_fill can give this tensor too"));
  return dense_tensor(to_dense(cast), tensor.shape(), fill);
}

std::vector<Tensor> refill(std::vector<Tensor> tensors, const Scalar& fill) {
  for (Tensor& tensor : tensors) tensor = refill(tensor, fill);
  return tensors;
}

}  // namespace fibril
