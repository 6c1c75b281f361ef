#include "ops/fill.h"

#include <fibril/layout.h>

#include <cstring>
#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/memory.h"
#include "core/shape.h"
#include "ops/majority.h"

namespace fibril {

bool stores_every_cell(const Tensor& tensor) { return cell_count(tensor.shape()) == tensor.nnz(); }

Tensor without_idle_fill(const Tensor& tensor) {
  const bool is_idle = !backend::is_zero(tensor.fill_value()) && stores_every_cell(tensor);
  return is_idle ? with_fill(tensor, 0) : tensor;
}

void require_fill_for_absence(const Tensor& tensor) {
  const auto fill = cast_scalar(tensor.fill_value(), Dtype::complex128).as<ComplexDouble>();
  const bool says_absent =
      fill == 0.0 || is_nan(fill) || fill == -std::numeric_limits<double>::infinity();
  if (says_absent || stores_every_cell(tensor)) return;
  throw InvalidArgument("only stored entries take part, so the fill must be 0, NaN or -inf, not ",
                        tensor.fill_value(), "; the 'dense' format stores every cell, ",
                        "and an element-wise function with where= computes the entries alone");
}

Scalar zero_of(Dtype dtype) {
  constexpr std::array<std::byte, 16> zeros{};
  return {dtype, zeros.data()};
}

Scalar majority_fill(std::span<const Tensor> parts, Dtype dtype) {
  const Scalar first = cast_scalar(parts[0].fill_value(), dtype);
  Votes votes;
  for (const Tensor& part : parts) {
    votes.add(cast_scalar(part.fill_value(), dtype), Natural::product(part.shape()) - part.nnz());
  }
  // With no votes, no cell holds the result's fill either.
  return votes.is_empty() ? first : votes.majority().value_or(zero_of(dtype));
}

Scalar joined_fill(std::span<const Tensor> parts, Dtype dtype) {
  const Scalar first = cast_scalar(parts[0].fill_value(), dtype);
  const bool stays_zero = backend::is_zero(first) && !stores_every_cell(parts[0]);
  return stays_zero ? first : majority_fill(parts, dtype);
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
                 cat("the result's fill is ", fill, ", so work on a part of the tensor at a time"));
  return dense_tensor(to_dense(cast), tensor.shape(), fill);
}

std::vector<Tensor> refill(std::vector<Tensor> tensors, const Scalar& fill) {
  for (Tensor& tensor : tensors) tensor = refill(tensor, fill);
  return tensors;
}

}  // namespace fibril
