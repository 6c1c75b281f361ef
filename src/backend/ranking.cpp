#include "backend/ranking.h"

#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/order.h"
#include "cpu/kernels/ranked_product.h"
#include "cpu/kernels/view.h"

namespace fibril::backend {
namespace {

Shape outer_shape(const Shape& shape) { return {shape.begin(), shape.end() - 1}; }

/// The coordinates of each fiber on the outer axes, whether the fibers are a table or a list.
std::vector<Array> outer_of(const fibers::Fibers& fibers, const Shape& shape) {
  return fibers.outer.empty() ? unravel(iota(fibers.count()), outer_shape(shape)) : fibers.outer;
}

/// The index of the fiber at each of `cells`, or -1 where there is no fiber. The cells are
/// coordinates on the outer axes, and outer axes of extent 1 are broadcast.
Array fibers_at(const fibers::Fibers& fibers, const Shape& shape, const std::vector<Array>& cells) {
  if (fibers.outer.empty() && cells.size() == 1) return fibers::at_least_32_bits(cells[0]);
  const Array numbers = fibers::counting(fibers.count());
  const Tensor directory =
      fibers::tensor_of(outer_of(fibers, shape), numbers, {outer_shape(shape), Format()},
                        Scalar(-1).to(numbers.dtype()));
  return values_at(directory, cells, cells[0].size());
}

std::optional<fibers::Exclusions> exclusions_of(const std::optional<Tensor>& excluded,
                                                const fibers::Fibers& rows) {
  if (!excluded || excluded->nnz() == 0) return std::nullopt;
  const fibers::Fibers own = fibers::fibers_of(*excluded);
  return fibers::Exclusions{own,
                            fibers_at(own, excluded->shape(), outer_of(rows, excluded->shape()))};
}

}  // namespace

Tensor multiply_ranked(const Tensor& a, const Tensor& b, const std::optional<Tensor>& excluded,
                       const RowRanking& ranking, Precision precision, const Layout& target) {
  const fibers::NumberTypes types = fibers::number_types(ranking.dtype, precision);
  fibers::Fibers left = fibers::fibers_of(a);
  fibers::Fibers right = fibers::fibers_of(b);
  // An entry of `a` multiplies the row of `b` that is in the same batch, and whose index is the
  // entry's column.
  std::vector<Array> meetings = a.ndim() > 2 ? a.coords() : std::vector<Array>(2);
  meetings.pop_back();
  meetings.back() = left.inner;
  left.inner = fibers_at(right, b.shape(), meetings);
  left.values = as_dtype(left.values, types.value);
  right.values = as_dtype(right.values, types.value);
  return fibers::tensor_of(
      fibers::multiply_ranked(left, right, types, exclusions_of(excluded, left), ranking), target,
      Scalar(0).to(ranking.dtype));
}

Tensor rank_rows(const Array& cells, const std::optional<Tensor>& excluded,
                 const RowRanking& ranking, const Layout& target) {
  const std::int64_t extent = target.shape().back();
  const fibers::Fibers rows{progression(0, extent, (cells.size() / extent) + 1), {}, cells, extent};
  return fibers::tensor_of(fibers::rank_rows(cells, extent, exclusions_of(excluded, rows), ranking),
                           target, Scalar(0).to(ranking.dtype));
}

Array ranks_in_fibers(const Tensor& tensor) {
  const fibers::Fibers own = fibers::fibers_of(tensor);
  const Elements<std::int64_t> starts = as_dtype(own.starts, Dtype::int64).as<std::int64_t>();
  const cpu::Ordinals ordinals =
      cpu::ordinals_of(own.values, tensor.fill_value(), cpu::Ranking::descending);
  const Array sources = fibers::sort_runs(starts, ordinals, own.extent).sources;
  const Buffer ranks(Dtype::int64, own.entries());
  fibers::for_runs(starts, [from = elements<std::int64_t>(sources),
                            to = ranks.data<std::int64_t>()](std::int64_t, Range entries) {
    for (std::int64_t i = entries.begin; i < entries.end; ++i) to[from[i]] = i - entries.begin;
  });
  return ranks.array();
}

}  // namespace fibril::backend
