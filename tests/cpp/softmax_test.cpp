#include "ops/softmax.h"

#include <cmath>
#include <map>

#include "cases.h"

namespace fibril::test {
namespace {

/// For each entry, its cell with the coordinate on that axis left out.
std::vector<Cell> fibers_of_entries(const Tensor& tensor, int axis) {
  std::vector<Cell> fibers;
  tensor.for_each<double>([&](std::span<const std::int64_t> cell, double /*value*/) {
    fibers.emplace_back(cell.begin(), cell.end())[axis] = 0;
  });
  return fibers;
}

TEST(Softmax, AndFiberTotalsFollowTheEntriesInAnyFormat) {
  for_each_case(300, [](Case& random) {
    const bool small = !random.one_in(4);
    const Shape shape = (small ? random.small_shapes() : random.huge_shapes()).first;
    if (shape.empty()) return;
    const Tensor tensor = to_tensor(random.reference(shape), random.format(shape.size(), small));
    const int axis = static_cast<int>(random.between(0, std::ssize(shape) - 1));
    const std::vector<Cell> fibers = fibers_of_entries(tensor, axis);
    const Array data = tensor.data();
    const auto values = data.as<double>();
    std::map<Cell, double> sums;
    std::map<Cell, double> exponentials;
    for (std::size_t i = 0; i < fibers.size(); ++i) {
      sums[fibers[i]] += values[i];
      exponentials[fibers[i]] += std::exp(values[i]);
    }

    std::vector<double> totals(fibers.size());
    fiber_totals_into(tensor, axis, data, totals);
    const Array weights = softmax(with_fill(tensor, 0), axis).data();
    ASSERT_EQ(weights.size(), tensor.nnz());
    for (std::size_t i = 0; i < fibers.size(); ++i) {
      ASSERT_EQ(totals[i], sums[fibers[i]]);
      ASSERT_NEAR(weights.as<double>()[i], std::exp(values[i]) / exponentials[fibers[i]], 1e-13);
    }
  });
}

}  // namespace
}  // namespace fibril::test
