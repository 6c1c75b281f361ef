#include "cpu/kernels/order.h"

#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/fibers.h"
#include "cpu/kernels/quantiles.h"
#include "cpu/kernels/scan.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"

namespace fibril::backend {
namespace {

cpu::Ranking direction(bool descending) {
  return descending ? cpu::Ranking::descending : cpu::Ranking::ascending;
}

}  // namespace

Tensor keep_largest(const Tensor& tensor, std::int64_t count, const KeepLargestOptions& options) {
  const fibers::Runs runs(tensor);
  const Array starts = options.group
                           ? fibers::cut_into_groups(runs.starts(), runs.inner(), *options.group)
                           : runs.starts_array();
  const cpu::Ordinals ordinals = cpu::ordinals_of(
      tensor.data(), tensor.fill_value(),
      options.by == RankBy::magnitude ? cpu::Ranking::by_magnitude : cpu::Ranking::ascending);
  return keep_flagged(tensor, fibers::flag_largest(starts.as<std::int64_t>(), ordinals, count));
}

Tensor sort(const Tensor& tensor, bool descending) {
  const fibers::Runs runs(tensor);
  const Array values = tensor.data();
  const Scalar& fill = tensor.fill_value();
  const std::int64_t extent = layout_of(tensor).level_sizes().back();
  const auto [sources, inner] = fibers::sort_runs(
      runs.starts(), cpu::ordinals_of(values, fill, direction(descending)), extent);
  const Array sorted = cpu::pick(values, sources);
  if (!fibers::has_fibers(tensor))
    return runs.rebuild(runs.starts_array(), inner, sorted, fill, extent);
  return fibers::tensor_of(fibers::Fibers{cpu::as_dtype(runs.starts_array(), Dtype::int32),
                                          cpu::as_dtype(inner, Dtype::int32), sorted, extent},
                           layout_of(tensor), fill);
}

Array argsort(const Array& cells, std::int64_t row_length, const Scalar& fill, bool descending) {
  return fibers::sort_rows(cpu::ordinals_of(cells, fill, direction(descending)), row_length);
}

Tensor accumulate(const Tensor& tensor, Reduction reduction) {
  return fibers::accumulate(tensor, reduction);
}

Tensor quantiles(const Tensor& tensor, int levels, const Quantiles& wanted) {
  const std::span sizes(layout_of(tensor).level_sizes());
  const int kept = tensor.ndim() - levels;
  const std::span along = kept == 0 ? std::span(tensor.shape()) : sizes.last(levels);
  // Past 2^53 cells only a place near an end can be an entry's, so the exact number is no matter.
  const double cells = std::min(Natural::product(along).rounded().value(), 0x1p1000);
  const Scalar& fill = tensor.fill_value();
  const fibers::Runs runs(tensor, levels);
  const fibers::RunQuantiles found =
      fibers::quantiles_of_runs(runs.starts(), tensor.data(), fill, cells, wanted);
  Quantiles first = wanted;
  first.q = wanted.q.first(1);
  const Array of_nothing =
      fibers::quantiles_of_runs(std::array<std::int64_t, 2>{}, Buffer(fill.dtype(), 0).array(),
                                fill, cells, first)
          .values;

  std::vector<Array> columns{found.numbers};
  for (const Array& column : runs.outer()) columns.push_back(cpu::repeat(column, found.starts));
  const Shape shape = joined({std::ssize(wanted.q)}, Shape(sizes.begin(), sizes.begin() + kept));
  return from_columns(columns, found.values, {shape, Format()}, first_of(of_nothing));
}

}  // namespace fibril::backend
