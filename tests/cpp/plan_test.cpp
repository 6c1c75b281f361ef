// Planning: the arithmetic at the edge of each exact range, and what is known of the order.
#include "cases.h"
#include "plan/arithmetic.h"
#include "plan/layout_plan.h"

namespace fibril::test {
namespace {

/// Division errs first beside the largest multiples of the divisor.
template <class Word>
void check_divisions(int bits) {
  const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits);
  for_each_case(1, [&](Case& random) {
    for (int trial = 0; trial < 100'000; ++trial) {
      const std::int64_t power = std::int64_t{1} << random.between(1, std::min(bits - 1, 62));
      const auto divisor = static_cast<std::uint64_t>(
          random.one_in(2) ? power + random.between(-1, 1) : random.between(1, power - 1 + power));
      const std::uint64_t multiple = largest / divisor * divisor;
      for (const std::uint64_t x : {largest, multiple, multiple - 1, divisor, divisor - 1}) {
        const Word quotient = Divisor<Word>(divisor).quotient(convert_index<Word>(x));
        ASSERT_EQ(convert_index<std::uint64_t>(quotient), x / divisor) << x << " / " << divisor;
      }
    }
  });
}

TEST(Divisor, Of32BitsIsExactBelow2To31) { check_divisions<std::uint32_t>(31); }
TEST(Divisor, OfDoublesIsExactBelow2To50) { check_divisions<double>(50); }
TEST(Divisor, Of64BitsIsAlwaysExact) { check_divisions<std::uint64_t>(64); }

TEST(Arithmetic, WidensExactlyAtTheEdgeOfEachRange) {
  struct Edge {
    Shape below;
    Shape at;
    Arithmetic narrow;
    Arithmetic wide;
  };
  const auto two = [](int power) { return std::int64_t{1} << power; };
  using enum Arithmetic;
  for (const Edge& edge : std::vector<Edge>{
           {{two(15) - 1, two(16) + 1}, {two(15), two(16)}, word32, reciprocal},
           {{two(25) - 1, two(25) + 1}, {two(24), two(26)}, reciprocal, word64},
           {{two(32) - 1, two(32) + 1}, {two(31), two(33)}, word64, word128},
           {{two(32) - 1, two(48) - 1, two(48) + 1},
            {two(32), two(47), two(49)},
            word128,
            multiword},
       }) {
    for (const auto& [shape, expected] :
         {std::pair(edge.below, edge.narrow), {edge.at, edge.wide}}) {
      const Shape target(shape.rbegin(), shape.rend());
      const Remap remap = plan_remap({shape, "coo"}, {target, "coo"}, Order::row_major);
      ASSERT_EQ(remap.steps.size(), 1);
      EXPECT_EQ(remap.steps[0].arithmetic, expected);

      Cell last = shape;
      for (std::int64_t& coordinate : last) --coordinate;
      Reference corner{shape, {{last, 1}}};
      last.back() = 0;
      corner.entries[last] = 2;
      EXPECT_TRUE(stores(reshape(to_tensor(corner), target), reshaped(corner, target), "coo"));
    }
  }
}

TEST(Remap, ConvertsEachGroupOfAxesOnItsOwn) {
  const std::int64_t huge = std::int64_t{1} << 60;
  const Remap remap =
      plan_remap({{4, 6, huge, 10}, "coo"}, {{24, huge, 2, 5}, "coo"}, Order::row_major);
  ASSERT_EQ(remap.steps.size(), 2);
  EXPECT_EQ(remap.steps[0].arithmetic, Arithmetic::word32);
  EXPECT_EQ(remap.steps[1].arithmetic, Arithmetic::word32);
  EXPECT_EQ(remap.results[1], 2);
}

TEST(Ordering, SortsOnlyTheLevelsThatAreOutOfOrder) {
  const auto ordering = [](const char* levels) {
    const Shape shape{5, 6, 7};
    const Ordering found = plan_layout({shape, "csf"}, {shape, levels}).ordering;
    return std::pair(found.sorted, found.unsettled);
  };
  EXPECT_EQ(ordering("coo"), std::pair(3, 3));
  EXPECT_EQ(ordering("(i,j,k) -> (k:dense, i:dense, j:compressed)"), std::pair(0, 1));
  EXPECT_EQ(ordering("(i,j,k) -> (k:dense, j:dense, i:compressed)"), std::pair(0, 2));
  EXPECT_EQ(ordering("(i,j,k) -> (i:dense, k:dense, j:compressed)"), std::pair(1, 2));
}

}  // namespace
}  // namespace fibril::test
