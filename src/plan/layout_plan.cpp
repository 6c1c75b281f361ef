#include "plan/layout_plan.h"

#include <array>

#include "core/shape.h"
#include "core/text.h"
#include "plan/keys.h"

namespace fibril {
namespace {

std::string levels_text(int begin, int end) {
  return end - begin == 1 ? cat("level ", begin) : cat("levels ", begin, " to ", end - 1);
}

std::string remap_text(const Remap& remap) {
  constexpr std::array arithmetic_names{"32-bit", "double reciprocal", "64-bit", "128-bit",
                                        "multiword"};
  std::string text;
  for (int level = 0; level < std::ssize(remap.results); ++level) {
    if (remap.results[level] >= remap.source_columns) continue;
    text += cat("remap     level ", level, " is the source's level ", remap.results[level], "\n");
  }
  for (const Regroup& step : remap.steps) {
    if (step.inputs.empty()) continue;
    text += cat("remap     ", items_at(remap.extents, step.inputs), " -> ",
                items_at(remap.extents, step.outputs), " in ",
                arithmetic_names.at(static_cast<std::size_t>(step.arithmetic)), " arithmetic\n");
  }
  return text;
}

std::string order_text(const LayoutPlan& plan, const Layout& target) {
  if (plan.ordering.is_complete()) return "survives, so entries stream into the target";
  if (!plan.sorts) return "does not matter, since dense levels take entries in any order";
  const auto [sorted, unsettled] = plan.ordering;
  const int bits = plan_keys(target.level_sizes(), unsettled).sorted_bits() -
                   plan_keys(target.level_sizes(), sorted).sorted_bits();
  return cat("radix sort on ", levels_text(sorted, unsettled), " (", bits,
             bits == 1 ? " bit)" : " bits)",
             sorted > 0 ? cat(", within each fiber of ", levels_text(0, sorted)) : "");
}

}  // namespace

LayoutPlan plan_layout(const Layout& source, const Layout& target, Order order) {
  LayoutPlan plan{.remap = plan_remap(source, target, order), .ordering = {}};
  plan.ordering = plan_ordering(plan.remap);
  plan.sorts = plan.ordering.sorted < target.sparse_depth();
  return plan;
}

std::string describe(const LayoutPlan& plan, const Layout& source, const Layout& target) {
  return cat("read      ", source.shape(), " as ", source.format(), "\n", remap_text(plan.remap),
             "order     ", order_text(plan, target), "\n", "assemble  ", target.shape(), " as ",
             target.format());
}

}  // namespace fibril
