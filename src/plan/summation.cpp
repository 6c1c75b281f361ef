#include "plan/summation.h"

#include "core/parallel.h"
#include "core/shape.h"
#include "plan/ordering.h"

namespace fibril {

bool is_sorted_on(const Layout& layout, const Axes& axes) {
  const Layout wanted(layout.shape(), listed_format(joined(axes, other_axes(axes, layout.rank()))));
  return plan_ordering(plan_remap(layout, wanted, Order::row_major)).sorted >= std::ssize(axes);
}

Summation stream_summation(const Layout& layout, std::int64_t entries, const Axes& axes,
                           std::int64_t row_words) {
  const std::optional<std::int64_t> rows = cell_count(items_at(layout.shape(), axes));
  if (entries > 1 && rows && !is_sorted_on(layout, axes)) {
    if (const auto parts = private_chunks(entries, *rows, row_words)) {
      return {Summation::Cuts::parts, *parts};
    }
  }
  return {Summation::Cuts::tiles};
}

}  // namespace fibril
