#include "core/listing.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "cuda/primitives.h"

namespace fibril::cuda {
namespace {

FIBRIL_KERNEL bool combine(Dtype dtype, const void* values, Range run, Duplicates rule,
                           void* results, std::int64_t at) {
  bool combined = false;
  visit_element(dtype, [&](auto element) {
    using T = decltype(element);
    combined = combine_duplicates(static_cast<const T*>(values) + run.begin, run.end - run.begin,
                                  rule, static_cast<T*>(results)[at]);
  });
  return combined;
}

}  // namespace

/// One thread combines each cell's duplicates in input order, as the CPU does. Atomics, or a tree
/// of additions, would round differently.
Entries without_duplicates(const Entries& source, const Layout& layout, Duplicates rule) {
  const Array heads = list_unless_all(source.flag_heads(layout.level_count()));
  if (!heads) return source;
  const std::int64_t count = source.size();
  const std::int64_t runs = heads.size();
  const Entries distinct = source.at(heads);
  const Findings findings(1);
  const Dtype dtype = source.values.dtype();
  const Column head(heads);
  const void* values = source.values.address();
  void* results = address_as<void>(distinct.values);
  std::int64_t* refused = findings[0];
  for_each_index(runs, [=] FIBRIL_KERNEL(std::int64_t r) {
    const Range run{head[r], r + 1 < runs ? head[r + 1] : count};
    if (run.end - run.begin > 1 && !combine(dtype, values, run, rule, results, r)) {
      raise_to(refused, runs - r);
    }
  });

  const bool may_refuse =
      rule == Duplicates::error || (rule == Duplicates::sum && is_integer(dtype));
  const std::int64_t run = runs - (may_refuse ? findings.read()[0] : 0);
  if (run == runs) return distinct;
  const std::int64_t end = run + 1 < runs ? fetch_index(heads, run + 1) : count;
  Shape by_level;
  for (const Array& column : distinct.columns) by_level.push_back(fetch_index(column, run));
  refuse_duplicates(rule, end - fetch_index(heads, run), layout.cell_at(by_level), dtype);
}

}  // namespace fibril::cuda
