#include "plan/ordering.h"

#include <algorithm>
#include <bitset>
#include <iterator>
#include <ranges>

namespace fibril {
namespace {

// An axis has at most three columns on each side: itself, and the two halves of a blocked one.
using ColumnSet = std::bitset<std::size_t{6} * max_rank>;

/// The columns that are constant among entries that agree on the target's first `fixed` levels.
ColumnSet constant_columns(const Remap& remap, int fixed) {
  ColumnSet constant;
  constant.set();  // A column that nothing uses belongs to an axis of extent 1.
  for (int level = fixed; level < std::ssize(remap.results); ++level) {
    constant[remap.results[level]] = remap.extents[remap.results[level]] <= 1;
  }
  const auto is_constant = [&](int column) -> bool { return constant[column]; };
  for (const Regroup& step : std::views::reverse(remap.steps)) {
    if (std::ranges::all_of(step.outputs, is_constant)) continue;
    for (const int input : step.inputs) constant[input] = remap.extents[input] <= 1;
  }
  return constant;
}

/// Among entries that agree on the first `fixed` levels, the number of levels that are in order.
int levels_in_order(const Remap& remap, int fixed) {
  const ColumnSet constant = constant_columns(remap, fixed);
  const auto varies = [&](int column) { return !constant[column]; };

  // The columns that the entries are sorted by. A step whose inputs are neighbours here keeps the
  // order, since its outputs spell the same flat index. Any other step ends what is known.
  std::vector<int> keys;
  keys.reserve(remap.extents.size());
  std::ranges::copy_if(std::views::iota(0, remap.source_columns), std::back_inserter(keys), varies);
  for (const Regroup& step : remap.steps) {
    const auto first = std::ranges::find_first_of(keys, step.inputs);
    if (first == keys.end()) continue;
    auto last = first;
    const bool neighbours = std::ranges::all_of(step.inputs, [&](int input) {
      return !varies(input) || (last != keys.end() && *last++ == input);
    });
    auto place = keys.erase(first, neighbours ? last : keys.end());
    if (!neighbours) continue;
    for (const int output : step.outputs) {
      if (varies(output)) place = keys.insert(place, output) + 1;
    }
  }

  int level = 0;
  for (auto key = keys.begin(); level < std::ssize(remap.results); ++level) {
    const int column = remap.results[level];
    if (varies(column) && (key == keys.end() || *key++ != column)) break;
  }
  return level;
}

}  // namespace

Ordering plan_ordering(const Remap& remap) {
  const int levels = static_cast<int>(remap.results.size());
  if (!tuning.use_known_order) return {0, levels};
  const int sorted = levels_in_order(remap, 0);
  int unsettled = sorted;
  while (unsettled < levels && levels_in_order(remap, unsettled) < levels) ++unsettled;
  return unsettled == sorted ? Ordering{levels, levels} : Ordering{sorted, unsettled};
}

}  // namespace fibril
