// What only C++ has: operators, views and overloads. Python's tests check the functions themselves.
#include <array>
#include <map>
#include <string>

#include "cases.h"

namespace fibril::test {
namespace {

using Numbers = std::vector<double>;

Numbers numbers_in(const Tensor& tensor) {
  const auto cells = to_dense(astype(tensor, Dtype::float64)).as<double>();
  return {cells.begin(), cells.end()};
}

Tensor two_rows(const Format& format = "csr") {
  return from_dense(Numbers{0, 2, 0, 1, 0, 4}, {2, 3}, {.format = format});
}

TEST(Spelling, TakesAxesAsNumbers) {
  EXPECT_EQ(sum(two_rows()).item<int>(), 7);
  EXPECT_EQ(numbers_in(max(two_rows(), -1)), (Numbers{2, 4}));
  EXPECT_EQ(mean(two_rows(), {0, 1}, true).shape(), (Shape{1, 1}));
  EXPECT_EQ(numbers_in(argmax(two_rows(), 1)), (Numbers{1, 2}));
  EXPECT_EQ(moveaxis(expand_dims(two_rows(), 0), 0, -1).shape(), (Shape{2, 3, 1}));
  EXPECT_THROW(two_rows().item<double>(), Error);
  EXPECT_THROW(mean(two_rows()).item<int>(), Error);
}

TEST(Spelling, HasOperators) {
  const Tensor t = two_rows();
  EXPECT_EQ(numbers_in((t > 1) & ~(t == 4)), (Numbers{0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(numbers_in((1 >= t) | (t != t)), (Numbers{1, 0, 1, 1, 1, 0}));
  EXPECT_THROW(t & t, Error);
  EXPECT_EQ(numbers_in(t(1, Slice{.start = 1})), (Numbers{0, 4}));
  EXPECT_EQ(t(std::size_t{1}, -1).item<double>(), 4);

  std::map<std::string, Tensor> totals;
  totals["a"] += astype(t, Dtype::float32);
  totals["a"] *= t;
  EXPECT_EQ(totals["a"].dtype(), Dtype::float32);
  EXPECT_EQ(totals["a"].format(), "csr");
  EXPECT_TRUE(array_equal(totals["a"], t * t));
}

TEST(Spelling, ComputesAtChosenCells) {
  const Tensor t = two_rows();
  EXPECT_EQ(numbers_in(divide(4, t, {.where = pattern(t)})), (Numbers{0, 2, 0, 4, 0, 1}));
  EXPECT_EQ(numbers_in(min(t, {.axes = Axes{1}, .where = pattern(t), .initial = 9})),
            (Numbers{2, 1}));
  const auto shifted = [](double value, int shift) { return value + shift; };
  EXPECT_EQ(numbers_in(elemwise<double, int>(shifted, {t, 10}, {.where = t > 1})),
            (Numbers{0, 12, 0, 0, 0, 14}));
}

TEST(Spelling, HasTheFunctionsThatPythonComposes) {
  const Tensor t = two_rows();
  EXPECT_EQ(trace(dot(t, transpose(t))).item<double>(), 21);
  EXPECT_EQ(numbers_in(inner(t, t)), (Numbers{4, 0, 0, 17}));
  EXPECT_EQ(numbers_in(percentile(t, {50, 100})[1]), Numbers{4});
  EXPECT_EQ(numbers_in(append(t(0), ones_like(t(0)))), (Numbers{0, 2, 0, 1, 1, 1}));
  EXPECT_EQ(numbers_in(repeat(t(0), 2, 0)), (Numbers{0, 0, 2, 2, 0, 0}));
  EXPECT_EQ(flatnonzero(t).as<std::int64_t>().back(), 5);
  EXPECT_EQ(at(angle(-t), {0, 1}).as<double>(), std::arg(std::complex(-2.0)));
  EXPECT_TRUE(allclose(expm1(log1p(t)), t));
  EXPECT_FALSE(allclose(t, t + 1e-3));
}

TEST(Views, OutliveTheirTensors) {
  const auto rows = two_rows().coords()[0].as<int>();
  const auto matrix = csr_view<double>(two_rows());
  const Tensor others = two_rows() * 9;  // It would take the place of freed arrays.
  EXPECT_EQ(std::vector(rows.begin(), rows.end()), (std::vector{0, 1, 1}));
  EXPECT_EQ((*matrix.row(0).begin()).value, 2);
}

TEST(Views, WalkTheRowsOfAnyWidth) {
  static_assert(std::ranges::forward_range<CsrView<double>::Row>);
  for (const int bits : {8, 32, 64}) {
    const auto matrix = csr_view<double>(two_rows(Format("csr").with_widths({bits, bits})));
    Numbers cells(6);
    for (std::int64_t i = 0; i < matrix.rows(); ++i) {
      for (const auto [j, value] : matrix.row(i)) cells[(i * matrix.columns()) + j] = value;
    }
    EXPECT_EQ(cells, numbers_in(two_rows()));
  }
  EXPECT_THROW(csr_view<double>(two_rows("csc")), Error);
  EXPECT_THROW(csr_view<float>(two_rows()), Error);
}

TEST(Views, AreOperandsAndResults) {
  const Tensor t = two_rows("csf");
  Numbers x{1, 2, 3, 4, 5, 6};
  const Tensor scaled = t * view(x.data(), {3});
  Numbers y(4, -1);
  matmul(t, view(x.data(), {3, 2}), view(y.data(), {2, 2}));
  EXPECT_EQ(y, (Numbers{6, 8, 21, 26}));
  einsum("ij,jr->ir", {t, view(x.data(), {3, 2}, Order::column_major)},
         view(y.data(), {2, 2}, Order::column_major));
  EXPECT_EQ(y, (Numbers{4, 13, 10, 28}));
  EXPECT_THROW(einsum("ij,j->i", {t, view(x.data(), {3})}, view(x.data(), {2})), Error);
  EXPECT_THROW(matmul(t, view(x.data(), {3}), view(y.data(), {4})), Error);
  EXPECT_EQ(y, (Numbers{4, 13, 10, 28}));

  x.assign(6, 0);
  EXPECT_EQ(scaled.format(), "csf");
  EXPECT_EQ(numbers_in(scaled), (Numbers{0, 4, 0, 1, 0, 12}));
}

TEST(Views, LendNewValues) {
  const std::array values{7.0, 8.0, 9.0};
  EXPECT_EQ(with_values(two_rows(), values, {.copy = false}).data().data(), values.data());
  EXPECT_NE(with_values(two_rows(), values).data().data(), values.data());
}

TEST(Errors, HaveOneBase) {
  EXPECT_THROW(read("there is no such file.mtx"), Error);
  EXPECT_THROW(to_dense(zeros({1LL << 40, 1LL << 40})), Error);
  EXPECT_THROW(Builder({1}, Dtype::int8, {.capacity = 0}).append({0}, 1), Error);
  EXPECT_THROW(Format("neither"), Error);
  try {
    sum(two_rows(), 2);
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "sum: axis 2 is out of range for a tensor of rank 2");
  }
}

}  // namespace
}  // namespace fibril::test
