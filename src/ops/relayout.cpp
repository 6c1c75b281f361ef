#include "ops/relayout.h"

#include "cpu/pipeline.h"
#include "cpu/values.h"

namespace fibril {

Tensor relayout(const Tensor& tensor, Layout target, Order order) {
  if (target.shape() == tensor.shape() && target.format() == tensor.format()) {
    Arrays arrays{levels_at_widths(tensor, target), tensor.storage().values()};
    return TensorState::make(std::move(target), std::move(arrays), tensor.fill_value(),
                             tensor.nnz());
  }
  const LayoutPlan plan = plan_layout(layout_of(tensor), target, order);
  return cpu::change_layout(tensor, plan, std::move(target));
}

std::vector<LevelArrays> levels_at_widths(const Tensor& tensor, const Layout& layout) {
  const auto convert = [](Array& indices, Dtype dtype) {
    if (indices.dtype() != dtype) indices = cpu::cast_array(indices, dtype);
  };
  std::vector<LevelArrays> levels = levels_of(tensor);
  for (int level = 0; level < layout.level_count(); ++level) {
    auto& [positions, coordinates] = levels[level];
    if (positions) convert(positions, layout.position_dtype(level, coordinates.size()));
    if (coordinates) convert(coordinates, layout.coordinate_dtype(level));
  }
  return levels;
}

}  // namespace fibril
