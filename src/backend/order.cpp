#include "backend/fibers/order.h"

#include "backend/backend.h"
#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/entries/lists.h"
#include "backend/cpu/entries/stored_entries.h"
#include "backend/cpu/simd/values.h"
#include "backend/fibers/filter.h"
#include "backend/fibers/quantiles.h"
#include "backend/fibers/scan.h"
#include "core/shape.h"

namespace fibril::backend {
namespace {

cpu::Ranking direction(bool descending) {
  return descending ? cpu::Ranking::descending : cpu::Ranking::ascending;
}

Tensor flagged_entries(const Tensor& tensor, const Array& flags) {
  if (fibers::has_fibers(tensor)) {
    return fibers::tensor_of(
        fibers::keep_flagged(fibers::fibers_of(tensor), elements<std::uint8_t>(flags)),
        layout_of(tensor), tensor.fill_value());
  }
  const Array kept = cpu::where_true(cpu::as_dtype(flags, Dtype::bool_));
  const Layout lists = layout_of(tensor).as_lists();
  const cpu::ArrayEntries entries(
      cpu::pick(cpu::collect_columns(cpu::StoredEntries::of(tensor)), kept),
      cpu::pick(tensor.data(), kept));
  return cpu::build_sorted(entries, lists, lists, tensor.fill_value());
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
  return flagged_entries(tensor, fibers::flag_largest(starts.as<std::int64_t>(), ordinals, count));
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

std::vector<Tensor> quantiles(const Tensor& tensor, int levels, const Quantiles& wanted) {
  const std::span sizes(layout_of(tensor).level_sizes());
  const int kept = tensor.ndim() - levels;
  const std::span along = kept == 0 ? std::span(tensor.shape()) : sizes.last(levels);
  // Past 2^53 cells only a place near an end can be an entry's, so the exact number is no matter.
  const double cells = std::min(Natural::product(along).rounded().value(), 0x1p1000);
  const Scalar& fill = tensor.fill_value();
  const fibers::Runs runs(tensor, levels);
  const std::vector<Array> values =
      fibers::quantiles_of_runs(runs.starts(), tensor.data(), fill, cells, wanted);
  const std::vector<Array> fills = fibers::quantiles_of_runs(
      std::array<std::int64_t, 2>{}, Buffer(fill.dtype(), 0).array(), fill, cells, wanted);

  const Layout target({sizes.begin(), sizes.begin() + kept}, Format());
  const std::vector<Array> outer = runs.outer();
  std::vector<Tensor> results;
  for (std::size_t k = 0; k < values.size(); ++k) {
    results.push_back(cpu::build_sorted(cpu::ArrayEntries(outer, values[k]), target, target,
                                        {fills[k].dtype(), fills[k].data()}));
  }
  return results;
}

}  // namespace fibril::backend
