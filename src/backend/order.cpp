#include "cpu/kernels/order.h"

#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/quantiles.h"
#include "cpu/kernels/scan.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

cpu::Ranking direction(bool descending) {
  return descending ? cpu::Ranking::descending : cpu::Ranking::ascending;
}

}  // namespace

Tensor keep_largest(const Tensor& tensor, std::int64_t count, const KeepLargestOptions& options) {
  const fibers::Fibers source = fibers::fibers_of(tensor);
  Array starts = source.starts;
  if (options.group) {
    starts = as_dtype(starts, Dtype::int64);
    starts = fibers::cut_into_groups(starts.as<std::int64_t>(),
                                     as_dtype(source.inner, Dtype::int64), *options.group);
  }
  const cpu::Ranking ranking =
      options.by == RankBy::magnitude ? cpu::Ranking::by_magnitude : cpu::Ranking::ascending;
  const Array flags = fibers::flag_largest(starts, source.values, ranking, count);
  return fibers::tensor_of(fibers::keep_flagged(source, elements<std::uint8_t>(flags)),
                           without_padding(layout_of(tensor)), tensor.fill_value());
}

Tensor sort(const Tensor& tensor, bool descending) {
  fibers::Fibers own = fibers::fibers_of(tensor);
  const Scalar& fill = tensor.fill_value();
  const Array starts = as_dtype(own.starts, Dtype::int64);
  const auto [sources, inner] =
      fibers::sort_runs(starts.as<std::int64_t>(),
                        cpu::ordinals_of(own.values, fill, direction(descending)), own.extent);
  own.inner = inner;
  own.values = cpu::pick(own.values, sources);
  return fibers::tensor_of(own, without_padding(layout_of(tensor)), fill);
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
  // With more than 2^53 cells, only a position near either end of the sorted order can hold an
  // entry, so the number of cells need not be exact.
  const double cells = std::min(Natural::product(along).rounded().value(), 0x1p1000);
  const Scalar& fill = tensor.fill_value();
  const fibers::Outline outline = fibers::outline_of(tensor, kept);
  const Array starts = as_dtype(outline.starts, Dtype::int64);
  const fibers::RunQuantiles found =
      fibers::quantiles_of_runs(starts.as<std::int64_t>(), tensor.data(), fill, cells, wanted);
  Quantiles first = wanted;
  first.q = wanted.q.first(1);
  const Array of_nothing =
      fibers::quantiles_of_runs(std::array<std::int64_t, 2>{}, Buffer(fill.dtype(), 0).array(),
                                fill, cells, first)
          .values;

  const std::vector<Array> columns = joined(
      {found.numbers}, fibers::outer_of_entries({found.starts, outline.outer}, sizes.first(kept)));
  const Shape shape = joined({std::ssize(wanted.q)}, Shape(sizes.begin(), sizes.begin() + kept));
  return from_columns(columns, found.values, {shape, Format()}, first_of(of_nothing));
}

}  // namespace fibril::backend
