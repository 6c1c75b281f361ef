// The readers and writers, down to chunks of one byte. tests/python covers the dialects.

#include <filesystem>
#include <fstream>

#include "cases.h"
#include "core/text.h"
#include "fib_bytes.h"

namespace fibril::test {
namespace {

class Files : public testing::Test {
 protected:
  Files() { std::filesystem::create_directories(folder_); }
  ~Files() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path file(std::string_view name, std::string_view text) const {
    std::ofstream(folder_ / name, std::ios::binary) << text;
    return folder_ / name;
  }

  std::filesystem::path folder_ = cat(testing::TempDir(), "fibril-test-", std::random_device{}());
};

TEST_F(Files, TextReadsBackAsItWasWritten) {
  for_each_case(300, [&](Case& random) {
    const Shape shape = (random.one_in(2) ? random.small_shapes() : random.huge_shapes()).first;
    const Reference entries = random.reference(shape);
    const bool matrix = shape.size() == 2 && entries.fill == 0;
    const auto path = folder_ / cat(matrix ? "t.mtx" : "t.tns", random.pick({"", ".gz"}));
    const Tensor tensor = to_tensor(entries, "csf", random.dtype());
    write(path, tensor);
    const Tensor back = read(path);
    EXPECT_EQ(back.dtype(), tensor.dtype());
    EXPECT_TRUE(stores(back, entries, "coo"));
  });
}

TEST_F(Files, FibKeepsAnyFormat) {
  for_each_case(300, [&](Case& random) {
    const Shape shape = random.small_shapes().first;
    const Reference entries = random.reference(shape);
    const Format format = random.format(shape.size());
    write(folder_ / "t.fib", to_tensor(entries, format, random.dtype()));
    EXPECT_TRUE(stores(read(folder_ / "t.fib"), entries, format));
  });
}

TEST_F(Files, FibNoticesAnyChangedOrMissingByte) {
  const std::string whole = fib_bytes(random({5, 7}, 9, {.format = "csr"}));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 0x10;
    EXPECT_THROW(from_fib_bytes(changed), ParseError) << at;
    EXPECT_THROW(from_fib_bytes(whole.substr(0, at)), ParseError) << at;
  }
  EXPECT_THROW(from_fib_bytes(whole + '\0'), ParseError);
}

TEST_F(Files, LinesAreCountedAlikeAtAnyChunkSizeAndLineEnd) {
  for_each_case(60, [&](Case& random) {
    const std::string end = random.pick({"\n", "\r\n", "\r"});
    std::string text = "\xEF\xBB\xBF# events" + end;
    for (int row = 1; row <= 20; ++row) text += cat(row, "\t2  +1.5D+01", end, end);
    EXPECT_EQ(read(file("good.tns", text + "21 1 -3")).nnz(), 21);
    EXPECT_TRUE(throws<ParseError>("bad.tns, line 42:",
                                   [&] { read(file("bad.tns", text + "1 x 3" + end + "y")); }));
  });
}

TEST_F(Files, ATableNamesItsValuesAndShowsItsBase) {
  const Reference entries{{2, 2}, {{{0, 1}, 4}, {{1, 0}, 5}}};
  EXPECT_TRUE(stores(read(file("t.csv", "Title\n\ni;j;Value\n0;1;4\n1;0;5\n")), entries, "coo"));
  const auto from_one = file("t.tsv", "1\t2\t4\n2\t1\t5\n");
  EXPECT_TRUE(stores(read(from_one, {.index_base = 1, .header = false}), entries, "coo"));
  const auto refuses = [&](std::string_view words, std::string_view text) {
    return throws<ParseError>(words, [&] { read(file("t.csv", text)); });
  };
  EXPECT_TRUE(refuses("index_base=", "i,j,value\n1,2,4\n"));
  EXPECT_TRUE(refuses("thousands", "i;j;value\n0;4.000;1\n"));
  EXPECT_TRUE(refuses("all need one", "i[1..2],j,value\n1,0,4\n"));
  EXPECT_TRUE(refuses("header=False", "0,1,4\n1,0,5\n"));
  EXPECT_TRUE(refuses("'value'", "user,rating,time\n0,4,964982703\n"));
  EXPECT_TRUE(refuses("'value'", "value,i,j\n4,0,1\n"));
  EXPECT_TRUE(refuses("line 2", "i,j,value\n0,1,1,5\n"));
  EXPECT_TRUE(refuses("line 3", "i,j,value\n0,1,1\n#N/A,1,5\n"));
  EXPECT_TRUE(refuses("line 2", "i,j,value\n0,\"1,1\n1,\"1,5\n"));
  EXPECT_TRUE(refuses("line 2", "i\tj\tvalue\n0\t\t1\t5\n"));
}

TEST_F(Files, ATableThatFibrilWroteKeepsItsShapeAndLargeIntegers) {
  const auto path = file("t.csv", "dim_0[1..5],dim_1[1..7],value\n2,3,9007199254740993\n");
  const Tensor tensor = read(path);
  EXPECT_EQ(tensor.shape(), (Shape{5, 7}));
  EXPECT_EQ(at(tensor, {1, 2}).as<std::int64_t>(), 9007199254740993);
  EXPECT_THROW(read(path, {.index_base = 0}), ParseError);
  const auto resaved = file("t.csv", "i[1..2],j[1..2],value\r\n1,2,4\r\n2,1,0.5\r\n");
  EXPECT_TRUE(stores(read(resaved), {{2, 2}, {{{0, 1}, 4}, {{1, 0}, 0.5}}}, "coo"));
}

TEST_F(Files, SymmetricMatricesAreMirrored) {
  const auto path = file("skew.mtx", "%%MatrixMarket matrix array real skew-symmetric\n2 2\n5\n");
  EXPECT_TRUE(stores(read(path), {{2, 2}, {{{0, 1}, -5}, {{1, 0}, 5}}}, "coo"));
}

TEST_F(Files, AFailedWriteLeavesTheOldFileAlone) {
  const auto path = file("t.tns", "1 7\n");
  const auto cancel = [](double /*share*/) { throw std::runtime_error("cancelled"); };
  EXPECT_THROW(write(path, random({100}, 50), {cancel}), std::runtime_error);
  EXPECT_TRUE(stores(read(path), {{1}, {{{0}, 7}}}, "coo"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
}

}  // namespace
}  // namespace fibril::test
