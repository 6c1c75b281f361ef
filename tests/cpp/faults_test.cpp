// The five faults of other libraries that docs/architecture.md lists.
#include <algorithm>

#include "cases.h"

namespace fibril::test {
namespace {

TEST(Faults, ReshapeDoesNotWrapAFlatInt32Index) {
  const Tensor matrix = to_tensor({{4'000'000, 1000}, {{{3'999'999, 999}, 1}}});
  const Tensor wide = reshape(matrix, {1000, 4'000'000});
  EXPECT_TRUE(stores(wide, {{1000, 4'000'000}, {{{999, 3'999'999}, 1}}}, "coo"));
  EXPECT_EQ(wide.coords()[1].dtype(), Dtype::int32);

  constexpr std::int64_t n = 2'000'000'000;  // 8 * 10^27 cells.
  const Tensor cube = to_tensor({{n, n - 1, n - 2}, {{{n - 1, n - 2, n - 3}, 1}}});
  const Tensor turned = reshape(cube, {n - 2, n - 1, n});
  EXPECT_TRUE(stores(turned, {{n - 2, n - 1, n}, {{{n - 3, n - 2, n - 1}, 1}}}, "coo"));
  EXPECT_EQ(turned.coords()[2].dtype(), Dtype::int32);
}

TEST(Faults, CollapseAndExpandComputeTheTargetsOwnSizes) {
  const Reference cube{{3, 4, 5}, {{{0, 1, 2}, 1}, {{2, 3, 4}, 2}}};
  const Format permuted = "(i, j, k) -> (k : dense, i : compressed, j : compressed)";
  const Tensor matrix = collapse_shape(to_tensor(cube, permuted), {{0, 1}, {2}}, {"csc"});
  EXPECT_EQ(matrix.storage().level_sizes(), (Indices{5, 12}));
  EXPECT_TRUE(stores(matrix, reshaped(cube, {12, 5}), "csc"));

  const Tensor back = expand_shape(matrix, {{0, 1}, {2}}, {-1, 4, -1}, {permuted});
  EXPECT_EQ(back.storage().level_sizes(), (Indices{5, 3, 4}));
  EXPECT_TRUE(stores(back, cube, permuted));
}

TEST(Faults, AReshapeThatKeepsOrderDoesNotSort) {
  const Tensor matrix = random({60, 70}, 500, {.format = "csr"});
  EXPECT_FALSE(plan(matrix, {7, 20, 30}, {.format = "csf"}).sorts);
  EXPECT_TRUE(plan(matrix, {70, 60}, {.format = "csc"}).sorts);
  // A sort would have moved the values.
  EXPECT_EQ(reshape(matrix, {7, 20, 30}, {.format = "csf"}).data().data(), matrix.data().data());
}

TEST(Faults, ABuilderAllocatesForItsCapacityAndSortsValuesWithCoordinates) {
  Builder builder({1'000'000, 1'000'000}, Dtype::float64, {.capacity = 3});
  EXPECT_EQ(builder.nbytes(), 3 * (4 + 4 + 8));
  builder.append({9, 0}, 1.0);
  builder.append({2, 5}, 2.0);
  builder.append({2, 1}, 3.0);
  EXPECT_THROW(builder.append({0, 0}, 4.0), CapacityError);
  EXPECT_EQ(builder.nbytes(), 3 * (4 + 4 + 8));

  builder.sort();
  EXPECT_TRUE(builder.is_canonical());
  EXPECT_EQ(builder[0].coord, (Cell{2, 1}));
  EXPECT_EQ(builder[0].value.as<double>(), 3.0);
  EXPECT_EQ(builder[2].value.as<double>(), 1.0);
}

TEST(Faults, DensifyingAVolumeWritesItsLaterSlices) {
  const Tensor volume = random({250, 250, 60}, 200'000);
  const Array dense = to_dense(volume);
  const auto cells = dense.as<double>();
  std::int64_t found = 0;
  volume.for_each<double>([&](auto at, double value) {
    found += cells[(((at[0] * 250) + at[1]) * 60) + at[2]] == value ? 1 : 0;
  });
  EXPECT_EQ(found, 200'000);
  EXPECT_EQ(std::ranges::count(cells, 0.0), dense.size() - 200'000);
}

}  // namespace
}  // namespace fibril::test
