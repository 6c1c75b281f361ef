// Each kernel over fibers, forced, against the stream pipeline: array by array, in any rank and
// format that has fibers. Values are small whole numbers, so sums are exact in any order.
#include "plan/kernels.h"

#include <algorithm>
#include <cstring>

#include "cases.h"
#include "core/shape.h"
#include "core/tensor.h"

namespace fibril::test {
namespace {

bool have_same_bytes(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.size() == b.size() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), a.nbytes()) == 0);
}

/// Whether the operation gives the same arrays and fill on both kernels.
template <class Operation>
testing::AssertionResult kernels_agree(const Operation& operation) {
  tuning.forced_kernel = Kernel::stream;
  const Tensor expected = operation();
  tuning.forced_kernel = Kernel::fibers;
  const Tensor actual = operation();
  const auto same_level = [](const LevelArrays& a, const LevelArrays& b) {
    return have_same_bytes(a.positions, b.positions) &&
           have_same_bytes(a.coordinates, b.coordinates);
  };
  if (actual.shape() == expected.shape() && actual.format() == expected.format() &&
      actual.fill_value().to_string() == expected.fill_value().to_string() &&
      actual.nnz() == expected.nnz() &&
      std::ranges::equal(levels_of(actual), levels_of(expected), same_level) &&
      have_same_bytes(actual.storage().values(), expected.storage().values())) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "they differ for a result of " << actual.nnz()
                                     << " entries, as " << actual.format().to_string();
}

/// Some fibers are empty, and some longer than a burst, a tile or a chunk.
Shape fibered_shape(Case& random, std::int64_t rank) {
  Shape shape(rank);
  for (std::int64_t& extent : shape) extent = random.pick({1, 2, 5, 9, rank < 3 ? 300 : 20});
  return shape;
}

Format fibered_format(Case& random, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  if (random.one_in(2)) return listed_format(random.permutation(rank), random.pick({0, rank - 1}));
  for (;;) {
    if (Format format = random.format(rank); fiber_count({shape, format})) return format;
  }
}

Tensor fibered(Case& random, const Shape& shape, const Format& format, Dtype dtype) {
  const std::int64_t most = std::min<std::int64_t>(*cell_count(shape), random.pick({5, 300, 900}));
  const auto seed = static_cast<std::uint64_t>(random.between(0, 999));
  const Tensor drawn = fibril::random(shape, random.between(0, most), {seed, Dtype::int32, format});
  const Tensor digits =
      map<std::int32_t>(drawn, [](std::int32_t x) { return x == 0 ? 0 : 1 + (x % 4); });
  return astype(with_fill(digits - 1, 0), dtype);
}

Tensor fibered(Case& random, const Shape& shape) {
  const Dtype dtype = random.pick({Dtype::int8, Dtype::float16, Dtype::float32, Dtype::float64,
                                   Dtype::int64, Dtype::complex128});
  return fibered(random, shape, fibered_format(random, shape), dtype);
}

Tensor any_fibered(Case& random) {
  return fibered(random, fibered_shape(random, random.pick({1, 2, 2, 3})));
}

Tensor dense_beside(Case& random, const Shape& shape, Dtype dtype) {
  return fibered(random, shape,
                 listed_format(random.permutation(shape.size()), static_cast<int>(shape.size())),
                 dtype);
}

TEST(Kernels, ConvertAndDensifyAlike) {
  for_each_case(500, [](Case& random) {
    const Tensor a = any_fibered(random);
    const Format format = fibered_format(random, a.shape());
    EXPECT_TRUE(kernels_agree([&] { return asformat(a, format); }));
    EXPECT_TRUE(kernels_agree([&] { return asformat(a, format, {.prune = true}); }));
    EXPECT_TRUE(kernels_agree([&] { return reshape(asformat(a, "coo"), joined({1}, a.shape())); }));
    EXPECT_TRUE(
        kernels_agree([&] { return dense_tensor(to_dense(a), a.shape(), a.fill_value()); }));
  });
}

TEST(Kernels, SelectAlike) {
  for_each_case(1200, [](Case& random) {
    const Tensor a = any_fibered(random);
    std::vector<Indices> lists(a.ndim());
    std::vector<Index> grid;
    std::vector<Index> cells;
    const std::int64_t count = random.pick({1, 6, 400});
    for (const std::int64_t extent : a.shape()) {
      Indices& list = lists[grid.size()];
      while (std::ssize(list) < count) list.push_back(random.between(-extent, extent - 1));
      cells.emplace_back(ArrayView(list));
      const Slice slice{random.between(0, extent), {}, random.pick({1, 1, 2, -1, -3})};
      const ArrayView some(Dtype::int64, list.data(), std::min(count, 2 * extent));
      grid.push_back(random.pick<Index>({Slice{}, slice, Slice{0, list[0]}, list[0], some}));
    }
    EXPECT_TRUE(kernels_agree([&] { return index_grid(a, grid); }));
    EXPECT_TRUE(kernels_agree([&] { return index(a, cells); }));
    if (a.ndim() < 2) return;
    const std::int64_t offset = random.between(-6, 6);
    EXPECT_TRUE(kernels_agree([&] { return tril(a, offset); }));
    EXPECT_TRUE(kernels_agree([&] { return triu(a, offset); }));
    EXPECT_TRUE(kernels_agree([&] { return diagonal(a, {offset}); }));
  });
}

TEST(Kernels, JoinAlike) {
  for_each_case(400, [](Case& random) {
    const Tensor a = any_fibered(random);
    const auto axis = static_cast<int>(random.between(0, a.ndim() - 1));
    Shape shape = a.shape();
    shape[axis] = random.between(1, 30);
    const Tensor b = fibered(random, shape, a.format(), a.dtype());
    EXPECT_TRUE(kernels_agree([&] { return concatenate({a, b, a}, axis); }));
    const Tensor small = fibered(random, {2, 3});
    EXPECT_TRUE(kernels_agree([&] { return kron(a, small); }));
    EXPECT_TRUE(kernels_agree([&] { return kron(small, a); }));
  });
}

TEST(Kernels, CombineCellsAlike) {
  for_each_case(500, [](Case& random) {
    const Tensor a = any_fibered(random);
    const Tensor b = random.one_in(3) ? fibered(random, a.shape())
                                      : fibered(random, a.shape(), a.format(), a.dtype());
    Shape line = a.shape();
    line[random.between(0, a.ndim() - 1)] = 1;
    const Tensor scales = dense_beside(random, line, a.dtype());
    EXPECT_TRUE(kernels_agree([&] { return a - b; }));
    EXPECT_TRUE(kernels_agree([&] { return a * b; }));
    EXPECT_TRUE(kernels_agree([&] { return (a + 1) * b; }));
    EXPECT_TRUE(kernels_agree([&] { return greater(a, b); }));
    EXPECT_TRUE(kernels_agree([&] { return a * scales; }));
  });
}

TEST(Kernels, ReduceAlike) {
  for_each_case(700, [](Case& random) {
    const Tensor a = with_fill(any_fibered(random), random.pick({0, 0, 2}));
    Axes axes = random.permutation(a.ndim());
    axes.resize(random.between(0, a.ndim()));
    const bool keepdims = random.one_in(2);
    EXPECT_TRUE(kernels_agree([&] { return sum(a, {axes, keepdims}); }));
    EXPECT_TRUE(kernels_agree([&] { return mean(a, {axes, keepdims}); }));
    EXPECT_TRUE(kernels_agree([&] { return max(a, {axes, keepdims}); }));
    EXPECT_TRUE(kernels_agree([&] { return min(a + 1, {.axes = axes, .skip_nan = true}); }));
    EXPECT_TRUE(kernels_agree([&] { return count_nonzero(prune(a), {axes, keepdims}); }));
  });
}

TEST(Kernels, MultiplyAlike) {
  for_each_case(500, [](Case& random) {
    const Tensor a = any_fibered(random);
    const auto axis = static_cast<int>(random.between(0, a.ndim() - 1));
    const Shape shape{a.shape()[axis], random.pick({1, 2, 7, 45})};
    const Tensor rows = dense_beside(random, shape, a.dtype());
    EXPECT_TRUE(kernels_agree([&] { return tensordot(a, rows, {axis}, {0}, {"dense"}); }));
    if (a.ndim() != 2) return;
    const Tensor b = fibered(random, {a.shape()[1], random.pick({1, 9, 300})});
    EXPECT_TRUE(kernels_agree([&] { return matmul(a, b); }));
  });
}

TEST(Kernels, SumToTheSameBitsOnAnyNumberOfThreads) {
  const TuningScope scope;
  tuning.grain = 64;
  tuning.chunk = 100;
  for (const Shape& shape : {Shape{3, 4000}, Shape{4000, 30}, Shape{300, 300}}) {
    const Tensor a = fibril::random(shape, 9000, {.format = "csr"});
    for (const std::int64_t width : {1, 9}) {
      const auto results = [&](int threads) {
        set_num_threads(threads);
        const auto times_rows = [&](int axis) {
          const Tensor rows =
              fibril::random({shape[axis], width}, shape[axis] * width, {.format = "dense"});
          return to_dense(tensordot(a, rows, {axis}, {0}, {"dense"}));
        };
        return std::vector{times_rows(0), times_rows(1), to_dense(sum(a)),
                           to_dense(sum(a, {Axes{0}})), to_dense(var(a, {Axes{1}}))};
      };
      EXPECT_TRUE(std::ranges::equal(results(1), results(5), have_same_bytes));
    }
  }
}

TEST(Kernels, AreChosenSoThatCostFollowsTheEntries) {
  const auto chosen = [](const Shape& shape, const Format& format, std::int64_t entries) {
    return kernel_for({shape, format}, entries);
  };
  EXPECT_EQ(chosen({1 << 20, 1 << 30}, "csr", 10), Kernel::fibers);
  EXPECT_EQ(chosen({1 << 20, 1 << 30}, "coo", 1 << 20), Kernel::fibers);
  EXPECT_EQ(chosen({100, 100, 100}, "csf", 5000), Kernel::fibers);
  EXPECT_EQ(chosen({1 << 20, 1 << 30}, "coo", 10), Kernel::stream);
  EXPECT_EQ(chosen({10, 1LL << 31}, "csr", 10), Kernel::stream);
  EXPECT_EQ(chosen({10, 10}, "bsr(2,2)", 10), Kernel::stream);
}

}  // namespace
}  // namespace fibril::test
