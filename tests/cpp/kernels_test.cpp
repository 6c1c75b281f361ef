// Each operation with tables of fibers, against the same with none: array by array, in any rank,
// format and index width. Values are small whole numbers, so sums are exact in any order.
#include "plan/kernels.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "cases.h"
#include "core/shape.h"
#include "core/tensor.h"
#include "core/text.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/functions.h"
#include "cpu/kernels/locality.h"

namespace fibril::test {
namespace {

bool have_same_bytes(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.size() == b.size() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), a.nbytes()) == 0);
}

/// A zero may have either sign.
bool have_same_values(const Array& a, const Array& b) {
  const cpu::BinaryKernel equal(Binary::equal, a.dtype(), b.dtype());
  return a.dtype() == b.dtype() && a.size() == b.size() && equal.always_gives(true, a, b);
}

/// The kernels that have run, and how often.
using Steps = std::map<std::string, int, std::less<>>;
Steps steps_taken;
Steps steps_by_tables;
Steps steps_without_tables;

template <class Operation>
Tensor run_forced(Kernel kernel, const Operation& operation, Steps& total) {
  tuning.forced_kernel = kernel;
  steps_taken.clear();
  tuning.trace = [](std::string_view step) { ++steps_taken[std::string(step)]; };
  Tensor result = operation();
  tuning.trace = nullptr;
  for (const auto& [step, count] : steps_taken) ++total[step];
  return result;
}

/// Proves that a test compared two ways, and not one way with itself. Each of `forced` ran in many
/// operations with tables and in none without, and each of `general` took its place.
void expect_both_ways_ran(std::initializer_list<const char*> forced,
                          std::initializer_list<const char*> general) {
  for (const char* step : forced) {
    EXPECT_GE(steps_by_tables[step], 30) << step;
    EXPECT_EQ(steps_without_tables[step], 0) << step;
  }
  for (const char* step : general) {
    EXPECT_GE(steps_without_tables[step], steps_by_tables[step] + 30) << step;
  }
  steps_by_tables.clear();
  steps_without_tables.clear();
}

/// Whether the operation gives the same arrays and fill both ways.
template <class Operation>
testing::AssertionResult kernels_agree(const Operation& operation) {
  const Tensor expected = run_forced(Kernel::stream, operation, steps_without_tables);
  const Tensor actual = run_forced(Kernel::fibers, operation, steps_by_tables);
  const auto same_level = [](const LevelArrays& a, const LevelArrays& b) {
    return have_same_bytes(a.positions, b.positions) &&
           have_same_bytes(a.coordinates, b.coordinates);
  };
  if (actual.shape() == expected.shape() && actual.format() == expected.format() &&
      actual.fill_value().to_string() == expected.fill_value().to_string() &&
      actual.nnz() == expected.nnz() &&
      std::ranges::equal(levels_of(actual), levels_of(expected), same_level) &&
      have_same_values(actual.storage().values(), expected.storage().values())) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "they differ for a result of " << actual.nnz() << " entries and fill "
         << actual.fill_value().to_string() << ", where lists give " << expected.nnz() << " and "
         << expected.fill_value().to_string();
}

/// Some fibers are empty, and some longer than a burst, a tile or a chunk.
Shape fibered_shape(Case& random, std::int64_t rank) {
  Shape shape(rank);
  for (std::int64_t& extent : shape) extent = random.pick({1, 2, 5, 9, rank < 3 ? 300 : 20});
  return shape;
}

Format fibered_format(Case& random, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  Format format = listed_format(random.permutation(rank), random.pick({0, rank - 1}));
  if (random.one_in(2)) {
    do {
      format = random.format(rank);
    } while (!fiber_count({shape, format}));
  }
  return format.with_widths(random.pick<Widths>({{}, {}, {64, 64}, {64, 32}, {16, 64}, {32, 16}}));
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
  expect_both_ways_ran({"transpose"}, {"pipeline"});
}

TEST(Kernels, CallAStencilLocalHoweverFarItReaches) {
  constexpr std::int64_t plane = 1'000'000;
  const Buffer stencil(Dtype::int64, 3000);
  const Buffer strewn(Dtype::int64, 3000);
  for (std::int64_t i = 0; i < 3000; ++i) {
    stencil.data<std::int64_t>()[i] = (i / 3) + (i % 3 * plane);
    strewn.data<std::int64_t>()[i] = i * 7919 % plane;
  }
  EXPECT_TRUE(fibers::is_local(stencil.array()));
  EXPECT_FALSE(fibers::is_local(strewn.array()));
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
  expect_both_ways_ran({"gather", "find"}, {"search"});
}

TEST(Kernels, JoinAlike) {
  for_each_case(400, [](Case& random) {
    const Tensor a = any_fibered(random);
    const auto axis = static_cast<int>(random.between(0, a.ndim() - 1));
    Shape shape = a.shape();
    shape[axis] = random.between(1, 30);
    const Tensor b = fibered(random, shape, a.format(), a.dtype());
    const Tensor in_any_format = fibered(random, shape);
    EXPECT_TRUE(kernels_agree([&] { return concatenate({a, b, a}, axis); }));
    EXPECT_TRUE(kernels_agree([&] { return concatenate({in_any_format, a}, axis); }));
    const Tensor small = fibered(random, {2, 3});
    EXPECT_TRUE(kernels_agree([&] { return kron(a, small); }));
    EXPECT_TRUE(kernels_agree([&] { return kron(small, a); }));
  });
  expect_both_ways_ran({"join", "kronecker"}, {});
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
  expect_both_ways_ran({"read_cells"}, {"list"});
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
  expect_both_ways_ran({"fold_across"}, {"list", "fold_along"});
}

TEST(Kernels, MultiplyAlike) {
  for_each_case(500, [](Case& random) {
    const Tensor a = any_fibered(random);
    const auto axis = static_cast<int>(random.between(0, a.ndim() - 1));
    const Shape shape{a.shape()[axis], random.pick({1, 2, 3, 7, 8, 19, 45, 150})};
    const Tensor rows = dense_beside(random, shape, a.dtype());
    EXPECT_TRUE(kernels_agree([&] { return tensordot(a, rows, {axis}, {0}, {"dense"}); }));
    EXPECT_TRUE(kernels_agree([&] {
      return tensordot(a, rows, {axis}, {0}, {.format = "dense", .precision = Precision::fast});
    }));
    if (a.ndim() < 2) return;
    Shape right = a.shape();
    right[a.ndim() - 2] = std::exchange(right.back(), random.pick({1, 9, 300}));
    if (random.one_in(2)) right.erase(right.begin(), right.end() - 2);
    const Tensor b = fibered(random, right);
    EXPECT_TRUE(kernels_agree([&] { return matmul(a, b); }));
  });
  expect_both_ways_ran({"gather_rows", "scatter_rows", "multiply"}, {"multiply_by_search"});
}

TEST(Kernels, TreatBlocksAlike) {
  for_each_case(400, [](Case& random) {
    const std::int64_t height = random.pick({1, 2, 3, 4, 7});
    const std::int64_t width = random.one_in(2) ? height : random.pick({1, 2, 5, 9});
    const Shape shape{height * random.pick({1, 3, 20}), width * random.pick({1, 4, 30})};
    const Format format(cat(random.pick({"bsr(", "bsc("}), height, ",", width, ")"));
    const Dtype dtype =
        random.pick({Dtype::int8, Dtype::float32, Dtype::float64, Dtype::complex64});
    const Tensor plain = fibered(random, shape, random.pick({"csr", "csc", "coo"}), dtype);
    const Tensor a = fibered(random, shape, format, dtype);
    const Tensor b = fibered(random, shape, format, dtype);
    EXPECT_TRUE(kernels_agree([&] { return asformat(plain, format); }));
    EXPECT_TRUE(kernels_agree([&] { return asformat(plain + 1, format, {.prune = true}); }));
    EXPECT_TRUE(kernels_agree([&] { return asformat(a, plain.format()); }));
    EXPECT_TRUE(kernels_agree([&] { return prune(a); }));
    EXPECT_TRUE(kernels_agree([&] { return a - b; }));
    EXPECT_TRUE(kernels_agree([&] { return a * b; }));
    EXPECT_TRUE(kernels_agree([&] { return greater(a + 1, b); }));
    const std::int64_t offset = random.between(-6, 6);
    EXPECT_TRUE(kernels_agree([&] { return diagonal(a, {offset}); }));

    std::vector<Index> key;
    const Indices picks{0, -1, 0};
    for (const auto& [extent, side] : {std::pair(shape[0], height), {shape[1], width}}) {
      const Slice any{random.between(0, extent), {}, random.pick({1, 2, -1})};
      const Slice aligned{side * random.between(0, 1), side * random.between(1, 9)};
      key.push_back(random.pick<Index>({Slice{}, any, aligned, extent - 1, ArrayView(picks)}));
    }
    EXPECT_TRUE(kernels_agree([&] { return index_grid(a, key); }));

    const auto axis = static_cast<int>(random.between(0, 1));
    const Tensor rows = dense_beside(random, {shape[axis], random.pick({1, 1, 3, 8, 37})}, dtype);
    EXPECT_TRUE(kernels_agree([&] { return tensordot(a, rows, {axis}, {0}, {"dense"}); }));
    EXPECT_TRUE(kernels_agree([&] { return sum(a, {Axes{axis}}); }));
    EXPECT_TRUE(kernels_agree([&] { return mean(a, {Axes{axis}}); }));
    EXPECT_TRUE(kernels_agree([&] { return max(a, {Axes{axis}}); }));
  });
  expect_both_ways_ran({"blocks"}, {"pipeline", "search"});
}

TEST(Kernels, SumToTheSameBitsOnAnyThreadsAndRegisters) {
  const TuningScope scope;
  tuning.grain = 64;
  tuning.chunk = 100;
  const std::array<std::tuple<Shape, Format, Dtype>, 4> matrices{{
      {{3, 4000}, "csr", Dtype::float64},
      {{4000, 30}, "csr", Dtype::float32},
      {{300, 300}, "csr", Dtype::float64},
      {{300, 300}, "bsr(6,3)", Dtype::float64},
  }};
  for (const auto& [shape, format, dtype] : matrices) {
    const Tensor a = fibril::random(shape, 9000, {.dtype = dtype, .format = format});
    for (const std::int64_t width : {1, 7, 21}) {
      const auto results = [&](int threads, int vector_bytes, Precision precision) {
        set_num_threads(threads);
        tuning.vector_bytes = vector_bytes;
        const auto times_rows = [&](int axis) {
          const Shape size{a.shape()[axis], width};
          const Tensor rows = fibril::random(size, size[0] * width, {0, a.dtype(), "dense"});
          return to_dense(
              tensordot(a, rows, {axis}, {0}, {.format = "dense", .precision = precision}));
        };
        return std::vector{times_rows(0), times_rows(1), to_dense(sum(a)),
                           to_dense(sum(a, {Axes{0}})), to_dense(var(a, {Axes{1}}))};
      };
      using enum Precision;
      EXPECT_TRUE(
          std::ranges::equal(results(1, 16, exact), results(5, 64, exact), have_same_bytes));
      EXPECT_TRUE(
          std::ranges::equal(results(1, 16, exact), results(2, 32, exact), have_same_bytes));
      EXPECT_TRUE(std::ranges::equal(results(1, 64, fast), results(5, 64, fast), have_same_bytes));
    }
  }
}

TEST(Kernels, NeverFuseAComplexProduct) {
  const Tensor a = fibril::random({60, 60}, 900, {.dtype = Dtype::complex128, .format = "csr"});
  const Tensor u = fibril::random({60, 9}, 540, {.dtype = Dtype::complex128, .format = "dense"});
  const auto results = [&](int vector_bytes) {
    tuning = {.vector_bytes = vector_bytes};
    return std::vector{matmul(a, a).data(), matmul(a, a, {.mask = a}).data(),
                       einsum("ir,jr->ij", {u, u}, {.mask = a}).data()};
  };
  EXPECT_TRUE(std::ranges::equal(results(16), results(64), have_same_bytes));
  tuning = {};
}

TEST(Kernels, AreChosenSoThatCostFollowsTheEntries) {
  const auto chosen = [](const Shape& shape, const Format& format, std::int64_t entries) {
    return kernel_for({shape, format}, entries);
  };
  EXPECT_EQ(chosen({1 << 20, 1 << 30}, "csr", 10), Kernel::fibers);
  EXPECT_EQ(chosen({1 << 20, 1 << 30}, "coo", 1 << 20), Kernel::fibers);
  EXPECT_EQ(chosen({100, 100, 100}, "csf", 5000), Kernel::fibers);
  EXPECT_EQ(chosen({1 << 20, 1 << 30}, "coo", 10), Kernel::stream);
  EXPECT_EQ(chosen({10, 1LL << 40}, "csr", 1LL << 35), Kernel::fibers);
  EXPECT_EQ(chosen({1000, 100, 100}, "coo", 1 << 20), Kernel::fibers);
  EXPECT_EQ(chosen({10, 10}, "bsr(2,2)", 10), Kernel::stream);

  EXPECT_EQ(split_for_merging({{1000, 100, 100}, "csf"}, 1 << 20), 2);
  EXPECT_EQ(split_for_merging({{1 << 20, 1 << 20, 1 << 20}, "coo"}, 1 << 20), 0);
  EXPECT_EQ(split_for_merging({{1LL << 50, 1LL << 50, 1LL << 50}, "coo"}, 1 << 20), 1);
}

TEST(Kernels, FindTheStartsOfCooOnce) {
  const Tensor matrix = fibril::random({50, 50}, 400);
  const std::int64_t stored = matrix.nbytes();
  EXPECT_EQ(sum(pattern(matrix), {Axes{1}}).nnz(), 50);
  EXPECT_EQ(matrix.nbytes(), stored + (51 * 4));
  EXPECT_EQ(transpose(matrix, {1, 0}).nbytes(), matrix.nbytes());
}

TEST(Kernels, WidenStartsThatOverflow) {
  const Buffer lengths(Dtype::int32, 4);
  std::ranges::fill(std::span(lengths.data<std::int32_t>(), 4), 2'000'000'000);
  const Array starts = fibers::accumulate_lengths(lengths);
  EXPECT_TRUE(std::ranges::equal(starts.as<std::int64_t>(),
                                 Indices{0, 2'000'000'000, 4'000'000'000, 6'000'000'000}));
}

}  // namespace
}  // namespace fibril::test
