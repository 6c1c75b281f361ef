// What a pass does when a caller's arrays are no longer as an earlier pass found them.
// tests/python/test_refilled_buffers.py has real threads do the changing.
#include <algorithm>
#include <numeric>

#include "cases.h"
#include "cpu/layout/entries/canonical_copy.h"
#include "cpu/layout/entries/listed_entries.h"
#include "cpu/layout/sort/partition.h"
#include "cpu/layout/sort/sorted_entries.h"

namespace fibril::test {
namespace {

Indices counting_to(std::int64_t count) {
  Indices numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(ChangedInput, ATileKeepsTheCoordinatesThatItChecked) {
  std::vector<std::int32_t> coords{1, 2};
  const cpu::ListedEntries entries({coords}, coords, {3}, Dtype::int32);
  cpu::Tile tile(entries);
  tile.want(0);
  tile.read({0, 2});
  coords[1] = 99;
  EXPECT_EQ(tile[0][1], 2U);
}

TEST(ChangedInput, APartitionRefusesKeysThatItDidNotCount) {
  for_each_case(100, [](Case& random) {
    const Indices counted = counting_to(256);
    Indices moved = counted;
    std::fill_n(moved.begin(), random.pick({1, 40, 256}), random.between(16, 255));
    const KeyLayout key = plan_keys(Shape{256}, 1);
    const cpu::Lanes lanes(key, Dtype::int64, 256, false);
    const cpu::ListedEntries before({counted}, counted, {256}, Dtype::int64);
    const cpu::ListedEntries after({moved}, moved, {256}, Dtype::int64);
    EXPECT_TRUE(throws<std::invalid_argument>("changed during the call", [&] {
      cpu::partition(cpu::PackedEntries(before, key), cpu::PackedEntries(after, key), {0, 4, 4},
                     lanes, 0);
    }));
  });
}

TEST(ChangedInput, ASortRefusesRowsThatAreNoLongerInOrder) {
  const TuningScope scope;
  tuning.segment_goal = 4;
  Indices rows = counting_to(20);
  std::swap(rows[1], rows[18]);
  const Layout layout({20, 20}, Format());
  const cpu::ListedEntries entries({rows, rows}, rows, layout.shape(), Dtype::int64);
  EXPECT_TRUE(throws<std::invalid_argument>("changed during the call", [&] {
    cpu::SortedEntries::sort(entries, layout, {.sorted = 1, .unsettled = 2}, Duplicates::sum);
  }));
}

TEST(ChangedInput, ACopyIsKeptOnlyIfEveryPairIncreases) {
  for_each_case(40, [](Case& /*random*/) {
    const Indices sorted = counting_to(70);
    const auto copy_of = [](const Indices& column) {
      return cpu::copy_if_canonical(cpu::ListedEntries({column}, column, {70}, Dtype::int64));
    };
    EXPECT_EQ(as_indices(copy_of(sorted).value_or(std::vector<Array>()).at(0)), sorted);
    for (std::size_t at = 1; at < sorted.size(); ++at) {
      Indices repeating = sorted;
      --repeating[at];
      EXPECT_FALSE(copy_of(repeating)) << at;
    }
  });
}

}  // namespace
}  // namespace fibril::test
