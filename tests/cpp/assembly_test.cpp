// The mean of duplicates, the inverse and rows of values, on each kernel, against the reference.
#include <algorithm>
#include <numeric>

#include "cases.h"
#include "core/shape.h"

namespace fibril::test {
namespace {

double value_of_run(Duplicates rule, const std::vector<double>& run) {
  const double sum = std::accumulate(run.begin(), run.end(), 0.0);
  if (rule == Duplicates::mean) return sum / static_cast<double>(run.size());
  if (rule == Duplicates::min) return std::ranges::min(run);
  return rule == Duplicates::sum ? sum : run.back();
}

void check_assembly(Case& random, const Shape& shape, const Format& format, int value_axes,
                    std::int64_t count) {
  const Duplicates rule =
      random.pick({Duplicates::sum, Duplicates::mean, Duplicates::min, Duplicates::last});
  const Shape leading(shape.begin(), shape.end() - value_axes);
  const Shape row(shape.end() - value_axes, shape.end());
  std::vector<Indices> coords(leading.size());
  std::vector<Cell> cells;
  std::vector<double> values;
  std::map<Cell, std::vector<double>> runs;
  for (std::int64_t point = 0; point < count; ++point) {
    const Cell at = random.cell(leading);
    for (std::size_t axis = 0; axis < at.size(); ++axis) coords[axis].push_back(at[axis]);
    for (std::int64_t k = 0; k < *cell_count(row); ++k) {
      Cell& cell = cells.emplace_back(joined(at, row));
      for (std::int64_t axis = std::ssize(shape) - 1, rest = k; axis >= std::ssize(at); --axis) {
        cell[axis] = rest % shape[axis];
        rest /= shape[axis];
      }
      values.push_back(1.0 /
                       static_cast<double>(random.between(1, 1000)));  // Sums show their order.
      runs[cell].push_back(values.back());
    }
  }
  Reference expected{.shape = shape};
  for (const auto& [cell, run] : runs) expected.entries[cell] = value_of_run(rule, run);

  Indices inverse(values.size());
  FromCoordsOptions options{.format = format, .duplicates = rule, .value_axes = value_axes};
  if (!random.one_in(3)) options.inverse = inverse;
  const Tensor tensor = from_coords({coords.begin(), coords.end()}, values, shape, options);
  ASSERT_TRUE(stores(tensor, expected, format));
  std::vector<Cell> stored;
  tensor.for_each<double>(
      [&](auto cell, double) { stored.emplace_back(cell.begin(), cell.end()); });
  for (std::size_t i = 0; options.inverse && i < cells.size(); ++i) {
    ASSERT_EQ(stored.at(inverse[i]), cells[i]);
  }
}

TEST(Assembly, TakesRowsOfValuesAndSaysWhereEachWent) {
  for_each_case(400, [](Case& random) {
    const bool small = random.one_in(2);
    const Shape leading = (small ? random.small_shapes() : random.huge_shapes()).first;
    const auto row = random.pick<Shape>({{}, {}, {1}, {3}, {2, 2}, {0}});
    if (std::ranges::count(leading, 0) > 0 || (leading.empty() && row.empty())) return;
    const Shape shape = joined(leading, row);
    check_assembly(random, shape, random.format(shape.size(), small), static_cast<int>(row.size()),
                   random.between(0, 60));
  });
}

TEST(Assembly, DealsMatricesToFibersOfAnyLength) {
  for_each_case(300, [](Case& random) {
    tuning.forced_kernel = Kernel::fibers;
    const Shape shape{random.pick({1, 3, 40}), random.pick({1, 7, 300})};
    check_assembly(random, shape, random.pick<Format>({"csr", "csc", "coo"}), 0,
                   random.pick({1, 30, 600}));
  });
}

TEST(Assembly, NamesTheCellThatItRefuses) {
  const TuningScope scope;
  const Indices rows{2, 1, 2, 0};
  const Indices columns{1, 3, 1, 0};
  for (const Kernel kernel : {Kernel::stream, Kernel::fibers}) {
    tuning.forced_kernel = kernel;
    EXPECT_TRUE(throws<std::invalid_argument>("cell (2, 1) is given 2 times", [&] {
      from_coords({rows, columns}, rows, {3, 4},
                  {.format = "csc", .duplicates = Duplicates::error});
    }));
  }
  const std::vector<std::int8_t> values{1, 100, 1, 1, 1, 100, 1, 1};
  EXPECT_TRUE(throws<std::overflow_error>("values at (2, 1, 1)", [&] {
    from_coords({rows, columns}, values, {3, 4, 2}, {.value_axes = 1});
  }));
}

TEST(Assembly, RefusesRowsAndInversesThatDoNotFit) {
  Indices at{0, 1};
  const std::vector values{1.0, 2.0};
  const auto refuses = [&](const char* words, const Shape& shape,
                           const FromCoordsOptions& options) {
    return throws<std::invalid_argument>(words, [&] { from_coords({at}, values, shape, options); });
  };
  EXPECT_TRUE(refuses("2 values in all", {2, 3}, {.value_axes = 1}));
  EXPECT_TRUE(refuses("the values bring 2", {2, 1}, {.value_axes = 2}));
  std::vector<int> narrow(2);
  Indices longer(3);
  EXPECT_TRUE(refuses("2 of int32", {2}, {.inverse = narrow}));
  EXPECT_TRUE(refuses("3 of int64", {2}, {.inverse = longer}));
  EXPECT_TRUE(refuses("overlaps", {2}, {.inverse = at}));
}

}  // namespace
}  // namespace fibril::test
