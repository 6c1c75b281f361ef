// Products at the entries of a mask, on each kernel, against whole products of dense operands.
#include <cstring>

#include "cases.h"
#include "core/shape.h"
#include "core/tensor.h"

namespace fibril::test {
namespace {

/// Small whole values, so that sums are exact in any order. One fiber may be far the longest.
Tensor sampling_operand(Case& random, const Shape& shape, Dtype dtype, bool is_dense = false) {
  std::vector<Indices> coords(shape.size());
  std::vector<std::int64_t> values(random.pick({0, 6, 200, 900}));
  const auto hub_axis = static_cast<std::size_t>(random.between(0, std::ssize(shape)));
  for (std::int64_t& value : values) {
    value = random.between(0, 2);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const bool in_hub = axis == hub_axis && random.one_in(2);
      coords[axis].push_back(in_hub ? 0 : random.between(0, shape[axis] - 1));
    }
  }
  const int rank = static_cast<int>(shape.size());
  const Format listed =
      listed_format(random.permutation(rank), is_dense ? rank : random.pick({0, rank - 1}));
  const Format format = !is_dense && random.one_in(4) ? random.format(rank) : listed;
  return from_coords({coords.begin(), coords.end()}, values, shape,
                     {format, dtype, Duplicates::last});
}

Dtype sampling_dtype(Case& random) {
  return random.pick({Dtype::float32, Dtype::float64, Dtype::int16, Dtype::complex64});
}

bool are_same_arrays(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.size() == b.size() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), a.nbytes()) == 0);
}

void check_sampled(Case& random, const char* subscripts, const std::vector<Tensor>& operands) {
  tuning.forced_kernel = random.pick({Kernel::stream, Kernel::fibers, Kernel::fibers});
  const Tensor whole = einsum(subscripts, operands, {"dense"});
  const Tensor mask = sampling_operand(random, whole.shape(), Dtype::int8);
  const Tensor result =
      einsum(subscripts, operands,
             {.precision = random.pick({Precision::exact, Precision::fast}), .mask = mask});
  const std::vector<Array> cells = mask.coords();
  EXPECT_EQ(result.format(), mask.format());
  EXPECT_TRUE(std::ranges::equal(result.coords(), cells, are_same_arrays));
  const Tensor expected = index(whole, std::vector<Index>(cells.begin(), cells.end()));
  EXPECT_TRUE(are_same_arrays(result.data(), to_dense(expected))) << subscripts;
}

TEST(Sampling, TakesDenseFactorsInAnyOrderOfLevels) {
  for_each_case(120, [](Case& random) {
    const Dtype dtype = sampling_dtype(random);
    tuning.chunk = random.pick({20, 1000});
    tuning.vector_bytes = random.pick({16, 32, 64});
    const std::int64_t r = random.pick({1, 3, 16, 47});
    const auto factor = [&](const Shape& shape) {
      return sampling_operand(random, shape, dtype, true);
    };
    check_sampled(random, "ir,jr->ij", {factor({9, r}), factor({14, r})});
    check_sampled(random, "ir,j,kr,r->ijk",
                  {factor({4, r}), factor({5}), factor({3, r}), factor({r})});
    check_sampled(random, "irs,sjr->ji", {factor({6, r, 2}), factor({2, 5, r})});
    check_sampled(random, "ia,ab,jb->ij", {factor({6, 3}), factor({3, r}), factor({5, r})});
  });
}

TEST(Sampling, TakesSparsePairsWithHubs) {
  for_each_case(300, [](Case& random) {
    const Dtype dtype = sampling_dtype(random);
    const auto extent = [&] { return random.pick({1, 3, 12, 150}); };
    const Shape n{extent(), extent(), extent()};
    const Tensor a = sampling_operand(random, {n[0], n[1]}, dtype);
    check_sampled(random, "ik,kj->ij",
                  {a, sampling_operand(random, {n[1], n[2]}, dtype, random.one_in(5))});
    check_sampled(random, "bikl,lkbj->jbi",
                  {sampling_operand(random, {2, 4, 5, 3}, dtype),
                   sampling_operand(random, {3, 5, 2, 6}, dtype)});
  });
}

TEST(Sampling, HandsOverMoreTrianglesThanItsBufferHolds) {
  for (const Format format : {"csr", "csc"}) {
    const Tensor ones = asformat(from_dense(std::vector(4000, 1.0), {2, 2000}), "csr");
    const Tensor turned = asformat(transpose(ones), format);
    EXPECT_EQ(matmul(ones, turned, {.mask = eye(2)}).data().as<double>()[1], 2000);
    EXPECT_EQ(at(sum(matmul(eye(2), asformat(ones, format), {.mask = ones})), {}).as<double>(),
              4000);
  }
}

TEST(Sampling, IsWhatAnOperandThatLimitsAPairGets) {
  for_each_case(200, [](Case& random) {
    const Dtype dtype = sampling_dtype(random);
    const Shape n{random.pick({2, 40}), random.pick({3, 90}), random.pick({1, 30})};
    const Tensor a = sampling_operand(random, {n[0], n[1]}, dtype);
    const Tensor b = sampling_operand(random, {n[1], n[2]}, dtype, random.one_in(4));
    const Tensor c = sampling_operand(random, {n[0], n[2]}, dtype);
    const Tensor expected = matmul(a, b) * c;
    EXPECT_TRUE(are_same_arrays(to_dense(einsum("ij,jk,ik->ik", {a, b, c})), to_dense(expected)));
    EXPECT_TRUE(are_same_arrays(to_dense(einsum("ij,jk,ik->k", {a, b, c})),
                                to_dense(sum(expected, {.axes = Axes{0}, .dtype = dtype}))));
  });
}

TEST(Sampling, SumsToTheSameBitsOnAnyThreadsAndInstructions) {
  const TuningScope scope;
  tuning.grain = 64;
  tuning.tile = 100;
  const Tensor mask = fibril::random({90, 90}, 2000, {.format = "csr"});
  const Tensor factor = fibril::random({90, 70}, 6300, {.format = "dense"});
  const auto results = [&](int threads, int vector_bytes) {
    set_num_threads(threads);
    tuning.vector_bytes = vector_bytes;
    const Tensor floats = astype(factor, Dtype::float32);
    return std::vector{tensordot(factor, factor, {1}, {1}, {.mask = mask}).data(),
                       matmul(floats, transpose(floats), {.mask = mask}).data(),
                       matmul(mask, mask, {.mask = mask}).data(),
                       matmul(mask, transpose(mask), {.mask = mask}).data()};
  };
  EXPECT_TRUE(std::ranges::equal(results(1, 16), results(5, 32), are_same_arrays));
  EXPECT_TRUE(std::ranges::equal(results(1, 16), results(2, 64), are_same_arrays));
}

TEST(Sampling, RefusesAMaskOfAnotherShape) {
  EXPECT_TRUE(throws<std::invalid_argument>("matmul: the mask has shape (3, 3)",
                                            [] { matmul(eye(2), eye(2), {.mask = eye(3)}); }));
}

}  // namespace
}  // namespace fibril::test
