// Making a tensor from coordinates, from raw levels and with a builder.
#include <algorithm>
#include <limits>

#include "cases.h"

namespace fibril::test {
namespace {

double combined(Duplicates rule, double old, double fresh) {
  switch (rule) {
    case Duplicates::sum: return old + fresh;
    case Duplicates::first: return old;
    case Duplicates::min: return std::min(old, fresh);
    case Duplicates::max: return std::max(old, fresh);
    default: return fresh;
  }
}

void check_build(Case& random, const Shape& shape, const Format& format, std::int64_t count) {
  const auto rule = static_cast<Duplicates>(random.between(0, 4));
  std::vector<Cell> cells(count);
  for (Cell& cell : cells) cell = random.cell(shape);
  if (random.one_in(3)) std::ranges::sort(cells, {}, [](const Cell& c) { return c[0]; });
  if (random.one_in(6)) std::ranges::sort(cells);

  Reference expected{.shape = shape};
  std::vector<Indices> coords(shape.size());
  std::vector<double> values;
  for (const Cell& cell : cells) {
    values.push_back(1.0 / static_cast<double>(random.between(1, 1000)));  // Sums show their order.
    for (std::size_t axis = 0; axis < cell.size(); ++axis) coords[axis].push_back(cell[axis]);
    const auto [entry, is_new] = expected.entries.emplace(cell, values.back());
    if (!is_new) entry->second = combined(rule, entry->second, values.back());
  }
  const Tensor tensor = from_coords({coords.begin(), coords.end()}, values, shape,
                                    {.format = format, .duplicates = rule});
  EXPECT_TRUE(stores(tensor, expected, format));
}

TEST(FromCoords, SortsAndCombinesDuplicatesInInputOrder) {
  for_each_case(2000, [](Case& random) {
    const bool small = random.one_in(2);
    const Shape shape = (small ? random.small_shapes() : random.huge_shapes()).first;
    if (shape.empty() || std::ranges::count(shape, 0) > 0) return;
    check_build(random, shape, random.format(shape.size(), small), random.between(0, 400));
  });
}

TEST(FromCoords, IsRightAtTheRealThresholds) {
  for_each_case(6, [](Case& random) {
    tuning = {};
    const auto shape = random.pick<Shape>({{3, 1000}, {900, 800, 700}, {5, 1LL << 40, 1LL << 50}});
    check_build(random, shape, "coo", 150'000);
  });
}

TEST(FromCoords, RefusesEveryKindOfBadCoordinate) {
  const auto build = [](ArrayView coords, std::int64_t extent) {
    return [=] { from_coords({coords}, std::vector{1.0, 2.0}, {extent}); };
  };
  using Bad = std::invalid_argument;
  EXPECT_TRUE(throws<Bad>("coordinate 4 ", build(std::vector{0, 4}, 4)));
  EXPECT_TRUE(throws<Bad>("coordinate 1 ", build(std::vector{0, 1}, 1)));
  EXPECT_TRUE(throws<Bad>("coordinate -1 ", build(std::vector<std::int8_t>{0, -1}, 1000)));
  EXPECT_TRUE(throws<Bad>("4294967296", build(Indices{0, 1LL << 32}, 4)));
  EXPECT_TRUE(throws<Bad>("must be integers", build(std::vector{0.0, 1.0}, 4)));
  EXPECT_TRUE(throws<Bad>("3 coordinates", build(std::vector{0, 1, 2}, 4)));
}

TEST(FromCoords, SumsWidelyAndRoundsOnce) {
  const std::vector cell{0, 0, 0};
  const Tensor floats = from_coords({cell}, std::vector{0x1p24F, 1.0F, 1.0F}, {1});
  EXPECT_EQ(floats.data().as<float>()[0], 0x1p24F + 2);
  const Tensor bytes = from_coords({cell}, std::vector<std::int8_t>{100, 100, -100}, {1});
  EXPECT_EQ(bytes.data().as<std::int8_t>()[0], 100);
  EXPECT_TRUE(throws<std::overflow_error>(
      "wider dtype", [&] { from_coords({cell}, std::vector<std::int8_t>{100, 27, 1}, {1}); }));
}

std::vector<LevelViews> views_of(const Tensor& tensor) {
  std::vector<LevelViews> levels(tensor.format().levels().size());
  for (int l = 0; l < std::ssize(levels); ++l) {
    if (const Array& array = tensor.storage().positions(l)) levels[l].positions = array;
    if (const Array& array = tensor.storage().coordinates(l)) levels[l].coordinates = array;
  }
  return levels;
}

TEST(Assemble, TakesBackAnyTensorsArrays) {
  for_each_case(1000, [](Case& random) {
    const Shape shape = random.small_shapes().first;
    const Format format = random.format(shape.size());
    const Reference entries = random.reference(shape);
    const Tensor source = to_tensor(entries, format);
    const Tensor tensor = assemble(shape, format, views_of(source), source.storage().values(),
                                   {.fill_value = entries.fill, .copy = random.one_in(2)});
    EXPECT_TRUE(stores(tensor, entries, format));
  });
}

TEST(Assemble, SortsAndSumsUnlessItMustBorrow) {
  const std::vector positions{0, 3, 3}, columns{2, 0, 2};
  const std::vector values{1.0, 2.0, 4.0};
  const auto make = [&](bool copy) {
    return assemble({2, 3}, "csr", {{}, {positions, columns}}, values, {.copy = copy});
  };
  EXPECT_TRUE(stores(make(true), {{2, 3}, {{{0, 0}, 2}, {{0, 2}, 5}}}, "csr"));
  EXPECT_TRUE(throws<std::invalid_argument>("cannot be borrowed", [&] { make(false); }));
}

TEST(Assemble, SkipsTheGapsOfALooseLevel) {
  const std::vector positions{3, 4, 0, 1}, columns{1, -7, 99, 2};
  const Format loose = "dense,loose_compressed";
  const Tensor tensor =
      assemble({2, 3}, loose, {{}, {positions, columns}}, std::vector{1.0, 2.0, 3.0, 4.0});
  EXPECT_TRUE(stores(tensor, {{2, 3}, {{{0, 2}, 4}, {{1, 1}, 1}}}, loose));
}

TEST(Assemble, RefusesInconsistentArrays) {
  const auto make = [](const Indices& positions, const Indices& columns) {
    return [=] { assemble({3, 3}, "csr", {{}, {positions, columns}}, std::vector{1.0, 2.0}); };
  };
  using Bad = std::invalid_argument;
  EXPECT_TRUE(throws<Bad>("have length 3", make({0, 1, 2}, {0, 1})));
  EXPECT_TRUE(throws<Bad>("fall from 2 to 1", make({0, 2, 1, 2}, {0, 1})));
  EXPECT_TRUE(throws<Bad>("must run from 0 to 2", make({1, 1, 1, 2}, {0, 1})));
  EXPECT_TRUE(throws<Bad>("element 1 is 3", make({0, 1, 1, 2}, {0, 3})));
}

TEST(Builder, IsUnchangedByACallThatFails) {
  Builder builder({4, 4}, Dtype::int8);
  builder.append({1, 1}, 1);
  EXPECT_THROW(builder.append({4, 0}, 1), std::invalid_argument);
  EXPECT_THROW(builder.append({0, 0}, 300), std::overflow_error);
  EXPECT_THROW(builder.extend({Indices{0, 2}, Indices{0, 9}}, Indices{1, 2}),
               std::invalid_argument);
  EXPECT_TRUE(stores(builder.finish(), {{4, 4}, {{{1, 1}, 1}}}, "coo"));
}

TEST(Random, DrawsDistinctCellsWhateverTheThreads) {
  const TuningScope scope;
  set_num_threads(1);
  const Tensor alone = random({300, 400}, 100'000, {.seed = 5});
  set_num_threads(7);
  const Tensor together = random({300, 400}, 100'000, {.seed = 5});
  EXPECT_EQ(alone.nnz(), 100'000);
  EXPECT_EQ(as_indices(alone.coords()[1]), as_indices(together.coords()[1]));
  EXPECT_TRUE(std::ranges::equal(alone.data().as<double>(), together.data().as<double>()));
}

}  // namespace
}  // namespace fibril::test
