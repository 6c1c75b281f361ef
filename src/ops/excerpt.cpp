#include "ops/excerpt.h"

#include <algorithm>

#include "core/mapped.h"
#include "core/tensor.h"

namespace fibril {
namespace {

/// Ranges of coordinates on `axis` that together cover the region.
std::vector<Range> runs_on(int axis, const Region& region) {
  constexpr std::int64_t most_listed = 1 << 20;
  std::vector<Range> runs;
  for (const Picks& picks : region.picks) {
    const auto place = std::ranges::find(picks.axes, axis) - picks.axes.begin();
    if (place >= std::ssize(picks.arrays) || picks.count > most_listed) continue;
    for (const std::int64_t at : picks.arrays[place].as<std::int64_t>())
      runs.push_back({at, at + 1});
    return runs;
  }
  const Window& window = region.windows[axis];
  if (window.step == 1 || window.count > most_listed) return {window.hull()};
  for (std::int64_t i = 0; i < window.count; ++i) {
    const std::int64_t at = window.first + (i * window.step);
    runs.push_back({at, at + 1});
  }
  return runs;
}

}  // namespace

Tensor excerpt_for(const Tensor& tensor, const Region& region) {
  const TensorState& state = TensorState::of(tensor);
  if (!state.mapped || tensor.ndim() == 0) return tensor;
  return state.mapped->excerpt(runs_on(state.layout.levels()[0].axis, region)).value_or(tensor);
}

}  // namespace fibril
