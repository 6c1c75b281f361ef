// Order statistics, running totals and work on the stored entries. Python's tests check them
// against NumPy. These drive the threads, the tiles and both kernels, and expect the same cells
// from each.
#include <array>

#include "cases.h"

namespace fibril::test {
namespace {

std::vector<double> doubles_of(const Tensor& tensor) {
  const Array cells = to_dense(astype(tensor, Dtype::float64));
  return {cells.as<double>().begin(), cells.as<double>().end()};
}

using Doubles = std::vector<double>;

const Tensor& small_matrix() {
  static const Tensor matrix =
      from_dense(Doubles{0, 3, -4, 0, 0, 0, 1, 0, 2}, {3, 3}, {.format = "csr"});
  return matrix;
}

TEST(Verbs, OrderTheCellsOfEachFiber) {
  const Tensor& m = small_matrix();
  EXPECT_EQ(doubles_of(sort(m)), (Doubles{-4, 0, 3, 0, 0, 0, 0, 1, 2}));
  EXPECT_EQ(doubles_of(argsort(m, {.descending = true})), (Doubles{1, 0, 2, 0, 1, 2, 2, 0, 1}));
  EXPECT_EQ(doubles_of(median(m, {.axes = Axes{1}})), (Doubles{0, 0, 1}));
  EXPECT_EQ(doubles_of(quantile(m, {0.5, 0.9375})[1]), Doubles{2.5});
  EXPECT_EQ(doubles_of(cumsum(m, 0)), (Doubles{0, 3, -4, 0, 3, -4, 1, 3, -2}));
  EXPECT_TRUE(throws<std::invalid_argument>("from 0 to 1", [&] { quantile(m, {2}); }));
}

TEST(Verbs, WorkOnTheStoredEntries) {
  const Tensor& m = small_matrix();
  const std::array keys{1, 0, 1};
  EXPECT_EQ(doubles_of(pattern(m)), (Doubles{0, 1, 1, 0, 0, 0, 1, 0, 1}));
  EXPECT_EQ(doubles_of(keep_largest(m, 1, 1)), (Doubles{0, 3, 0, 0, 0, 0, 0, 0, 2}));
  EXPECT_EQ(doubles_of(normalize(m, 1))[1], 0.6);
  EXPECT_EQ(doubles_of(reduce_by(m, keys, 0)), (Doubles{0, 0, 0, 1, 3, -2}));
  EXPECT_EQ(doubles_of(update(m, {keys, 1}, Update::add, full({}, 2))),
            (Doubles{0, 5, -4, 0, 4, 0, 1, 0, 2}));
  EXPECT_EQ(doubles_of(diags({keys}, {1}, {3, 4}) + eye(3, 4, -2)),
            (Doubles{0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1}));
}

std::vector<Doubles> results_of_verbs(const Tensor& tensor, int axis, ArrayView keys) {
  std::vector<Tensor> results{
      sort(tensor, {axis}),
      argsort(tensor, {axis}),
      quantile(tensor, {0.99}, {.axes = Axes{axis}})[0],
      cumsum(tensor, axis),
      cummax(tensor, axis),
      keep_largest(tensor, 2, axis),
      keep_largest(tensor, 1, axis, {.group = 3}),
      normalize(tensor, axis, 1),
  };
  for (const Aggregate how : {Aggregate::sum, Aggregate::min, Aggregate::count}) {
    results.push_back(reduce_by(tensor, keys, axis, {how}));
  }
  std::vector<Doubles> cells;
  for (const Tensor& result : results) cells.push_back(doubles_of(result));
  return cells;
}

TEST(Verbs, GiveTheSameCellsOnEitherKernelAndAnyThreads) {
  for_each_case(30, [](Case& c) {
    const Shape shape = c.pick<Shape>({{40, 30}, {3, 3000}, {700}, {6, 7, 8}});
    const auto axis = static_cast<int>(c.between(0, std::ssize(shape) - 1));
    const Tensor tensor =
        astype(random(shape, c.between(0, 300), {1, Dtype::int8, c.format(shape.size(), false)}),
               Dtype::float32);
    std::vector<std::int64_t> keys(shape[axis]);
    const auto groups = c.pick<std::int64_t>({1, 5, 2 * shape[axis]});
    for (std::int64_t& key : keys) key = c.between(0, groups - 1);

    tuning.forced_kernel = Kernel::fibers;
    const std::vector<Doubles> actual = results_of_verbs(tensor, axis, keys);
    tuning = {.forced_kernel = Kernel::stream};
    set_num_threads(1);
    EXPECT_TRUE(actual == results_of_verbs(asformat(tensor, "coo"), axis, keys));
  });
}

}  // namespace
}  // namespace fibril::test
