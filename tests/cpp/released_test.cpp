// The spellings of version 0.2, which must go on compiling, and must mean what they did. Each
// header is included for the functions that it had then.
#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/errors.h>
#include <fibril/indexing.h>
#include <fibril/join.h>
#include <fibril/reduce.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace {

fibril::Tensor released_matrix() {
  const std::vector rows{0, 2, 0, 2};
  const std::vector columns{1, 3, 2, 3};
  const std::vector values{1.0, 2.0, 3.0, 4.0};
  return fibril::from_coords({rows, columns}, values, {3, 4}, {.format = "csr"});
}

template <class T>
T total_of_span(std::span<const T> values) {
  return std::reduce(values.begin(), values.end());
}

TEST(Released, TypedViewsAreSpans) {
  const fibril::Array data = released_matrix().data();
  const std::span<const double> stored = data.as<double>();
  EXPECT_EQ(stored.data(), data.data());
  EXPECT_EQ(total_of_span(data.as<double>()), 10);
  EXPECT_EQ(data.as<double>().subspan(1).front(), 3);
  EXPECT_EQ(*std::ranges::max_element(data.as<double>()), 6);
}

TEST(Released, BracesAreStillOptions) {
  const fibril::Tensor a = released_matrix();
  EXPECT_EQ(fibril::at(fibril::sum(a, {}), {}).as<double>(), 10);
  EXPECT_EQ(fibril::sum(a, {fibril::Axes{1}}).shape(), fibril::Shape{3});
  EXPECT_EQ(fibril::sum(a, {std::nullopt, true}).shape(), (fibril::Shape{1, 1}));
  EXPECT_EQ(fibril::sum(a, {.axes = fibril::Axes{1}, .keepdims = true}).shape(),
            (fibril::Shape{3, 1}));
  EXPECT_EQ(fibril::argmax(a, {}).ndim(), 0);
  EXPECT_EQ(fibril::argmax(a, {1, true}).shape(), (fibril::Shape{3, 1}));
}

TEST(Released, JoinHasTheFunctionsThatMoved) {
  const fibril::Tensor a = released_matrix();
  EXPECT_EQ(fibril::kron(a, fibril::triu(a)).nnz(), 9);
  EXPECT_EQ(fibril::diagonal(fibril::flip(a, fibril::Axes{0}), {.offset = 3}).nnz(), 1);
  EXPECT_EQ(fibril::nonzero(fibril::broadcast_to(fibril::roll(a, 1), {2, 3, 4}))[0].size(), 6);
}

TEST(Released, ErrorsAreStandardOnes) {
  const fibril::Tensor a = released_matrix();
  EXPECT_THROW(fibril::at(a, {3, 0}), std::out_of_range);
  EXPECT_THROW(fibril::sum(a, {.axes = fibril::Axes{2}}), std::invalid_argument);
  EXPECT_THROW(throw fibril::ParseError("damaged"), std::exception);
}

}  // namespace
