#include <limits>

#include "cases.h"
#include "core/tensor.h"

namespace fibril::test {
namespace {

TEST(MultiplyInto, ScalesAndAddsInAnyFormat) {
  for_each_case(300, [](Case& random) {
    const Shape shape{random.pick({1, 6, 90}), random.pick({1, 12, 60})};
    const std::int64_t width = random.pick({1, 1, 5, 2100});
    const Dtype dtype =
        random.pick({Dtype::int64, Dtype::float32, Dtype::float64, Dtype::complex64});
    const auto whole_numbers = [&](const Shape& size, std::int64_t count, const Format& format) {
      return astype(fibril::random(size, count, {1, Dtype::int8, format}), dtype);
    };
    const Format format = random.pick({"csr", "csc", "coo", "csf", "bsr(3,2)", "dense"});
    const Tensor a = whole_numbers(shape, random.between(0, shape[0] * shape[1] / 2), format);
    const Tensor x =
        whole_numbers({shape[1], width}, std::min<std::int64_t>(shape[1] * width, 500), "coo");
    const Tensor old = whole_numbers({shape[0], width}, shape[0], "coo");
    const int alpha = random.pick({1, -2});
    const int beta = random.pick({0, 1, 3});

    const Array y = to_dense(old);
    multiply_into(a, to_dense(x), {dtype, const_cast<void*>(y.data()), y.size()}, {alpha, beta});
    const Tensor expected = (matmul(a, x) * alpha) + (old * beta);
    EXPECT_TRUE(at(all(equal(from_dense(y, old.shape()), expected)), {}).as<bool>());
  });
}

TEST(MultiplyInto, ReadsAStridedVectorAndNotWhatItOverwrites) {
  const std::vector<double> x{1, 0, 2, 0, 3};
  std::vector<double> y(3, std::numeric_limits<double>::quiet_NaN());
  multiply_into(eye(3, {.format = "csr"}), {Dtype::float64, &x.back(), 3, -2}, y, {.alpha = 2});
  EXPECT_EQ(y, (std::vector<double>{6, 4, 2}));
}

TEST(MultiplyInto, RefusesWhatDoesNotFitAndLeavesItUntouched) {
  const Tensor a = eye(3, {.format = "csr"});
  std::vector<double> cells{1, 2, 3, 4, 5, 6};
  const std::vector<double> before = cells;
  const std::span all(cells);
  std::vector<float> narrow(3);
  EXPECT_THROW(multiply_into(a, all.first(2), all.last(3)), std::invalid_argument);
  EXPECT_THROW(multiply_into(a, all.first(3), all.last(2)), std::invalid_argument);
  EXPECT_THROW(multiply_into(a, all.first(3), all.subspan(2, 3)), std::invalid_argument);
  EXPECT_THROW(multiply_into(a, all.first(3), narrow), std::invalid_argument);
  EXPECT_THROW(multiply_into(reshape(a, {9}), all.first(3), all.last(3)), std::invalid_argument);
  EXPECT_EQ(cells, before);
}

}  // namespace
}  // namespace fibril::test
