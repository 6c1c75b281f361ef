#include "cases.h"
#include "core/text.h"
#include "fib_bytes.h"

namespace fibril::test {
namespace {

TEST(Format, ParsesBackFromItsOwnText) {
  for_each_case(1000, [](Case& random) {
    const int rank = static_cast<int>(random.between(0, 5));
    const Widths widths{random.pick({0, 8, 64}), random.pick({0, 16, 32})};
    const Format format = random.format(rank).with_widths(widths);
    const Format parsed = Format(format.to_string()).with_ndim(rank);
    EXPECT_EQ(parsed.levels(), format.levels()) << format.to_string();
    EXPECT_EQ(parsed.widths(), widths);
  });
}

TEST(Format, IsEqualAcrossSpellings) {
  EXPECT_EQ(Format("csr"), Format("dense,compressed"));
  EXPECT_EQ(Format("csr"), Format("csr, posWidth = 32, crdWidth = 16"));
  EXPECT_EQ(Format("dcsr"), Format("csf"));
  EXPECT_EQ(Format("coo"), Format("compressed(nonunique),singleton(soa)"));
  EXPECT_EQ(Format("csc"),
            Format("#sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed) }>"));
  EXPECT_EQ(Format("bsr(2,3)"), Format("(i, j) -> (i floordiv 2 : dense, j floordiv 3 : compressed,"
                                       " i mod 2 : dense, j mod 3 : dense)"));
  EXPECT_NE(Format("csr"), Format("csc"));
  EXPECT_NE(Format("bsr(2,3)"), Format("bsc(2,3)"));
}

TEST(Format, PacksCoordinatesWithoutChangingAnyEntry) {
  for_each_case(200, [](Case& random) {
    const int bits = random.pick({2, 4});
    const std::int64_t group = random.between(1, 1 << bits);
    const Format plain = cat("dense,structured[", group, ",", group, "]");
    const Format packed = plain.with_widths({.coordinates = bits});
    const Shape shape{random.between(1, 5), random.between(1, 40)};
    const Tensor listed = fibril::random(shape, random.between(0, shape[1]));
    const Tensor expected = asformat(listed, plain);
    const Tensor actual = asformat(random.one_in(2) ? listed : expected, packed);
    const Tensor read = from_fib_bytes(fib_bytes(actual));
    EXPECT_EQ(fib_bytes(asformat(read, plain)), fib_bytes(expected));
    EXPECT_EQ(fib_bytes(asformat(read, "csc")), fib_bytes(asformat(expected, "csc")));
    const Cell cell = random.cell(shape);
    EXPECT_EQ(at(read, cell).as<double>(), at(listed, cell).as<double>());
  });
}

TEST(Format, RefusesWhatCannotBeStored) {
  for (const char* spelling :
       {"", "crs", "dense,singleton", "compressed(nonunique),compressed", "bsr(0,2)",
        "(i, j) -> (i : dense)", "(i) -> (i : dense, i : dense)", "(i) -> (j : dense)",
        "(i) -> (i floordiv 2 : dense, i mod 3 : dense)", "dense,structured[3,2]",
        "csr, crdWidth = 12", "csr csr"}) {
    EXPECT_THROW(Format{spelling}, std::invalid_argument) << spelling;
  }
  EXPECT_THROW(Format("csr").with_ndim(3), std::invalid_argument);
}

}  // namespace
}  // namespace fibril::test
